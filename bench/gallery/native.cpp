// Loops over the C and C++ peers, so that no Python call is timed for each order, line or block.

#define NO_COMPAT_IMB_API_053  // whose old names clash with OpenSSL's
#include <intel-ipsec-mb.h>
#include <liquibook/book/order_book.h>
#include <lz4.h>
#include <openssl/sha.h>

#include <cstdint>
#include <vector>

namespace {

using liquibook::book::Price;
using liquibook::book::Quantity;

// A price of 0 makes a market order, and a quantity of 0 cancels the row `target`.
struct Order {
    int32_t book, buys, ticks, quantity, target;

    bool is_buy() const { return buys; }
    Price price() const { return ticks; }
    Price stop_price() const { return 0; }
    Quantity order_qty() const { return quantity; }
    bool all_or_none() const { return false; }
    bool immediate_or_cancel() const { return ticks == 0; }
};

struct Trade {
    int32_t maker, taker, ticks, quantity;
};

struct Book : liquibook::book::OrderBook<const Order *> {
    const Order *first;
    Trade **next;

    void on_fill(const Order *const &taker, const Order *const &maker, Quantity quantity, Price price,
                 bool, bool) override {
        *(*next)++ = {int32_t(maker - first), int32_t(taker - first), int32_t(price), int32_t(quantity)};
    }
};

}  // namespace

// Takes the books in turn: the rows of each lie together.
extern "C" long match(const Order *orders, long count, Trade *trades) {
    Trade *next = trades;
    for (const Order *order = orders, *end = orders + count; order < end;) {
        Book book;
        book.first = orders;
        book.next = &next;
        for (int32_t symbol = order->book; order < end && order->book == symbol; order++) {
            if (order->quantity == 0) book.cancel(orders + order->target);
            else book.add(order, order->ticks ? 0 : liquibook::book::oc_immediate_or_cancel);
        }
    }
    return next - trades;
}

extern "C" long compress(const char *bytes, long size, char *out) {
    long total = 0;
    for (long at = 0; at < size; at += 65536) {
        int length = std::min(65536l, size - at);
        total += LZ4_compress_default(bytes + at, out + total, length, LZ4_compressBound(length));
    }
    return total;
}

// Every line ends in LF.
extern "C" void hash_openssl(const uint8_t *bytes, const long *starts, long lines, uint8_t *digests) {
    for (long i = 0; i < lines; i++) {
        SHA256_CTX state;
        SHA256_Init(&state);
        SHA256_Update(&state, bytes + starts[i], starts[i + 1] - starts[i] - 1);
        SHA256_Final(digests + 32 * i, &state);
    }
}

extern "C" void hash_multi_buffer(const uint8_t *bytes, const long *starts, long lines, uint8_t *digests) {
    static IMB_MGR *manager = [] {
        IMB_MGR *made = alloc_mb_mgr(0);
        init_mb_mgr_auto(made, nullptr);
        return made;
    }();
    for (long i = 0; i < lines; i++) {
        IMB_JOB *job = IMB_GET_NEXT_JOB(manager);
        job->cipher_mode = IMB_CIPHER_NULL;
        job->cipher_direction = IMB_DIR_ENCRYPT;
        job->chain_order = IMB_ORDER_HASH_CIPHER;
        job->hash_alg = IMB_AUTH_SHA_256;
        job->src = bytes + starts[i];
        job->hash_start_src_offset_in_bytes = 0;
        job->msg_len_to_hash_in_bytes = starts[i + 1] - starts[i] - 1;
        job->auth_tag_output = digests + 32 * i;
        job->auth_tag_output_len_in_bytes = 32;
        IMB_SUBMIT_JOB_NOCHECK(manager);
    }
    while (IMB_FLUSH_JOB(manager)) {}
}
