# Order matching by price and then time, with a book for each symbol and the books in parallel.
# The trades are the same on any device.
#
#   vgpu run manifests/examples/order-book.yaml --input orders=mine.csv --set tick=0.01
#
# Rows are orders as they arrived; the sample at the end shows the columns. A trade takes the
# resting order's price. What a market order cannot fill expires. A cancel names an earlier order
# of its symbol, and is refused if that is no longer resting.
# Writes trades.csv, by symbol and then time, and orders.csv, with what became of each row.
apiVersion: vgpu.spacewink.io/v1alpha1
kind: VGPUJob
metadata:
  name: order-book
spec:
  gpus: 1
  program:
    params:
      tick: 0.01        # every price is a multiple of this
    derived:
      rows: len(symbol)
      books: len(symbols)
      chunks: min(128, ceil(rows / 16384))

    source: |
      enum Kind : char { LIMIT, MARKET, CANCEL };
      enum Side : char { BUY, SELL };
      enum State : char { RESTING, FILLED, CANCELLED, EXPIRED, ACCEPTED, REFUSED };

      struct alignas(16) Order {
          int row, left;
          union {
              int rank;    // the price in ticks, negated for a buy: the lowest rank is the best
              int target;  // of a cancel: the place of its order, or -1
          };
          Kind kind;
          Side side;
          State state;
      };
      struct Trade { int maker, taker, quantity; };

      // A stable counting sort gives each row a place, so that a book's orders lie together.
      __global__ void tally(const int *symbol, int *counts, int rows, int books) {
          int *mine = counts + (size_t)blockIdx.x * books, span = (rows - 1) / gridDim.x + 1;
          for (int book = 0; book < books; book++) mine[book] = 0;
          int end = min(rows, (blockIdx.x + 1) * span);
          for (int row = blockIdx.x * span; row < end; row++) mine[symbol[row]]++;
      }

      // Turns the counts of each chunk and book into their first places.
      __global__ void accumulate(int *counts, int *start, int chunks, int books) {
          int total = 0;
          for (int book = 0; book < books; book++) {
              start[book] = total;
              for (size_t chunk = 0; chunk < chunks; chunk++) {
                  int count = counts[chunk * books + book];
                  counts[chunk * books + book] = total;
                  total += count;
              }
          }
          start[books] = total;
      }

      __global__ void assign(const int *symbol, const Kind *kind, const int *id, int *counts,
                             int *place, int *rowOfId, int rows, int books) {
          int *next = counts + (size_t)blockIdx.x * books, span = (rows - 1) / gridDim.x + 1;
          int end = min(rows, (blockIdx.x + 1) * span);
          for (int row = blockIdx.x * span; row < end; row++) {
              place[row] = next[symbol[row]]++;
              if (kind[row] != CANCEL) atomicMin(&rowOfId[id[row]], row);
          }
      }

      __global__ void arrange(const int *symbol, const Kind *kind, const Side *side, const int *id,
                              const double *price, const int *quantity, const int *place,
                              const int *rowOfId, Order *orders, bool *reused, int rows, double tick) {
          int row = blockIdx.x * blockDim.x + threadIdx.x;
          if (row >= rows) return;

          int first = rowOfId[id[row]], ticks = rint(price[row] / tick);
          Order order = {row, quantity[row], {side[row] == BUY ? -ticks : ticks}, kind[row], side[row]};
          if (order.kind == MARKET) order.rank = -INT_MAX;
          if (order.kind == CANCEL) {
              order.left = 0;
              order.target = first < row && symbol[first] == symbol[row] ? place[first] : -1;
          }
          reused[row] = order.kind != CANCEL && first != row;
          orders[place[row]] = order;
      }

      // One side of a book: a heap of rank and then place, which is price and then time.
      struct Queue {
          long long *keys;
          int size;

          __device__ int bestRank() const { return keys[0] >> 32; }
          __device__ int bestPlace() const { return (int)keys[0]; }
          __device__ void push(int rank, int place) { rise(size++, rank * (1ll << 32) + place); }
          __device__ void pop() {
              int hole = 0;
              size--;
              for (int child = 1; child < size; child = 2 * hole + 1) {
                  child += keys[child + 1] < keys[child];
                  keys[hole] = keys[child];
                  hole = child;
              }
              rise(hole, keys[size]);
          }
          __device__ void rise(int hole, long long key) {
              for (; hole > 0 && key < keys[(hole - 1) / 2]; hole = (hole - 1) / 2)
                  keys[hole] = keys[(hole - 1) / 2];
              keys[hole] = key;
          }
      };

      // A cancelled order stays in its queue until it comes to the front.
      __device__ void execute(Order *orders, int place, Queue &own, Queue &other, Trade *&next) {
          Order taker = orders[place];
          while (taker.left > 0 && other.size > 0 && other.bestRank() <= -taker.rank) {
              Order &maker = orders[other.bestPlace()];
              if (maker.state == RESTING) {
                  int quantity = min(maker.left, taker.left);
                  *next++ = {maker.row, taker.row, quantity};
                  taker.left -= quantity;
                  maker.left -= quantity;
                  if (maker.left > 0) break;
                  maker.state = FILLED;
              }
              other.pop();
          }
          orders[place].left = taker.left;
          if (taker.left == 0) orders[place].state = FILLED;
          else if (taker.kind == MARKET) orders[place].state = EXPIRED;
          else own.push(taker.rank, place);
      }

      // Books share no control flow, so each has a block of one thread. Every trade ends an order,
      // so a book's trades fit in as many places as its orders.
      __global__ void match(Order *orders, const int *start, long long *queues, Trade *trades,
                            int *traded) {
          int first = start[blockIdx.x], end = start[blockIdx.x + 1];
          Queue bids = {queues + 2 * (size_t)first}, asks = {queues + (size_t)first + end};
          Trade *next = trades + first;
          for (int place = first; place < end; place++) {
              Order &order = orders[place];
              if (order.kind == CANCEL) {
                  bool resting = order.target >= 0 && orders[order.target].state == RESTING;
                  if (resting) orders[order.target].state = CANCELLED;
                  order.state = resting ? ACCEPTED : REFUSED;
              } else if (order.side == BUY) {
                  execute(orders, place, bids, asks, next);
              } else {
                  execute(orders, place, asks, bids, next);
              }
          }
          traded[blockIdx.x] = next - (trades + first);
      }

      // Closes the gaps between the books' trades. A block takes a book.
      __global__ void listTrades(const Trade *trades, const int *start, const int *listed,
                                 const int *id, const double *price, int *book, int *maker,
                                 int *taker, double *tradePrice, int *tradeQuantity) {
          int first = listed[blockIdx.x], end = listed[blockIdx.x + 1];
          for (int i = first + threadIdx.x; i < end; i += blockDim.x) {
              Trade trade = trades[start[blockIdx.x] + i - first];
              book[i] = blockIdx.x;
              maker[i] = id[trade.maker];
              taker[i] = id[trade.taker];
              tradePrice[i] = price[trade.maker];
              tradeQuantity[i] = trade.quantity;
          }
      }

      __global__ void listOrders(const Order *orders, const int *place, State *state, int *left,
                                 int rows) {
          int row = blockIdx.x * blockDim.x + threadIdx.x;
          if (row >= rows) return;
          state[row] = orders[place[row]].state;
          left[row] = orders[place[row]].left;
      }

    labels:
      symbols: []
      ids: []
      kinds: [limit|lmt, market|mkt, cancel|cxl]
      sides: [buy|b|bid, sell|s|ask]
      states: [resting, filled, cancelled, expired, accepted, refused]

    buffers:
      symbol: {dtype: i32, input: orders, column: symbol|ticker, labels: symbols}
      kind: {dtype: i8, input: orders, column: type, labels: kinds}
      side: {dtype: i8, input: orders, column: side, labels: sides, missing: -1}
      id: {dtype: i32, input: orders, column: id|order id, labels: ids}
      price: {dtype: f64, input: orders, column: price, missing: 0}
      quantity: {dtype: i32, input: orders, column: quantity|qty|size, missing: 0}
      counts: {dtype: i32, shape: [chunks, books]}
      start: {dtype: i32, shape: [books + 1]}
      place: {dtype: i32, shape: [rows]}
      rowOfId: {dtype: i32, shape: [len(ids)], fill: 2147483647}
      reused: {dtype: u8, shape: [rows]}
      arranged: {dtype: i32, shape: [rows, 4]}
      queues: {dtype: i64, shape: [2 * rows]}
      trades: {dtype: i32, shape: [rows, 3]}
      traded: {dtype: i32, shape: [books]}
      listed: {dtype: i32, shape: [books + 1]}
      book: {dtype: i32, shape: [rows]}
      maker: {dtype: i32, shape: [rows]}
      taker: {dtype: i32, shape: [rows]}
      tradePrice: {dtype: f64, shape: [rows]}
      tradeQuantity: {dtype: i32, shape: [rows]}
      state: {dtype: i8, shape: [rows]}
      left: {dtype: i32, shape: [rows]}

    steps:
      - {launch: "tally(symbol, counts, rows, books)", grid: [chunks], block: [1]}
      - {launch: "accumulate(counts, start, chunks, books)", grid: [1], block: [1]}
      - {launch: "assign(symbol, kind, id, counts, place, rowOfId, rows, books)", grid: [chunks], block: [1]}
      - launch: arrange(symbol, kind, side, id, price, quantity, place, rowOfId, arranged, reused, rows, tick)
        threads: [rows]
      - {launch: "match(arranged, start, queues, trades, traded)", grid: [books], block: [1]}
      - {launch: "accumulate(traded, listed, 1, books)", grid: [1], block: [1]}
      - launch: listTrades(trades, start, listed, id, price, book, maker, taker, tradePrice, tradeQuantity)
        grid: [books]
        block: [64]
      - {launch: "listOrders(arranged, place, state, left, rows)", threads: [rows]}

    outputs:
      - file: trades.csv
        rows: listed[-1]
        columns:
          - {buffer: book, header: symbol, labels: symbols}
          - {buffer: maker, labels: ids}
          - {buffer: taker, labels: ids}
          - {buffer: tradePrice, header: price}
          - {buffer: tradeQuantity, header: quantity}
      - file: orders.csv
        columns:
          - {buffer: id, labels: ids}
          - {buffer: kind, header: type, labels: kinds}
          - {buffer: state, labels: states}
          - {buffer: left}

    results:
      - {name: trades, value: "listed[-1]"}
      - {name: resting, value: sum(state == 0)}
      - {name: refusedCancels, value: sum(state == 5)}

    checks:
      - {name: an order has a side, expect: (kind == 2) + (side >= 0) > 0, input: orders, before: true}
      - {name: an order has a quantity above 0, expect: (kind == 2) + (quantity > 0) > 0, input: orders, before: true}
      - {name: a limit order has a price above 0, expect: (kind != 0) + (price > 0) > 0, input: orders, before: true}
      - {name: a price is a multiple of the tick, expect: abs(price / tick - round(price / tick)) < 1e-5, input: orders, before: true}
      - {name: a price is under 2^31 ticks, expect: abs(price / tick) < 2 ** 31 - 1, input: orders, before: true}
      - {name: no two orders have one id, expect: reused == 0, input: orders}

    inputs:
      orders:
        text: |
          symbol,type,side,id,price,quantity
          ACME,limit,sell,A1,100.02,300
          ACME,limit,sell,A2,100.01,200
          ACME,limit,sell,A3,100.01,100
          BOLT,limit,buy,B1,41.50,1000
          ACME,limit,buy,A4,99.98,500
          ACME,limit,buy,A5,100.01,250
          BOLT,limit,buy,B2,41.55,400
          BOLT,market,sell,B3,,600
          ACME,cancel,,A1,,
          ACME,market,buy,A6,,200
          BOLT,cancel,,B2,,
          BOLT,limit,sell,B4,41.45,1000
