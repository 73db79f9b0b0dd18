//! plonky3-peer WORK PASSES TREES COLUMNS INPUT OUTPUT
//!
//! Does a proof example's work with Plonky3, and prints the seconds that the passes took. The files
//! are little-endian words: a table in, and what the example must agree with out.

use std::time::{Duration, Instant};

use blake2s_simd::Params;
use blake2s_simd::many::{HashManyJob, hash_many};
use p3_baby_bear::BabyBear;
use p3_challenger::{CanObserve, HashChallenger, SerializingChallenger32};
use p3_commit::{ExtensionMmcs, Mmcs, OpeningRequest, Pcs};
use p3_dft::{Radix2DFTSmallBatch, Radix2DitParallel, TwoAdicSubgroupDft};
use p3_field::extension::BinomialExtensionField;
use p3_field::{BasedVectorSpace, PrimeCharacteristicRing, PrimeField32};
use p3_fri::{FriParameters, TwoAdicFriPcs};
use p3_matrix::Matrix;
use p3_matrix::dense::RowMajorMatrix;
use p3_merkle_tree::MerkleTreeMmcs;
use p3_symmetric::{CryptographicHasher, PseudoCompressionFunction, SerializingHasher};

type Digest = [u8; 32];
type Table = RowMajorMatrix<BabyBear>;
type Extension = BinomialExtensionField<BabyBear, 4>;
type Challenger = SerializingChallenger32<BabyBear, HashChallenger<u8, Blake2s, 32>>;

/// The examples' hash, on the eight AVX2 lanes of `blake2s_simd`.
#[derive(Clone)]
struct Blake2s(Params);

impl Blake2s {
    fn new(person: &[u8]) -> Self {
        Self(Params::new().personal(person).clone())
    }
}

impl<T: bytemuck::Pod> CryptographicHasher<T, Digest> for Blake2s {
    const LANES: usize = 8;

    fn hash_iter<I: IntoIterator<Item = T>>(&self, input: I) -> Digest {
        *self.0.hash(bytemuck::cast_slice(&Vec::from_iter(input))).as_array()
    }

    fn hash_many(&self, input: &[T], out: &mut [Digest]) {
        let messages = input.chunks(input.len() / out.len());
        let mut jobs: Vec<_> =
            messages.map(|m| HashManyJob::new(&self.0, bytemuck::cast_slice(m))).collect();
        hash_many(&mut jobs);
        for (digest, job) in out.iter_mut().zip(&jobs) {
            *digest = *job.to_hash().as_array();
        }
    }
}

impl PseudoCompressionFunction<Digest, 2> for Blake2s {
    const LANES: usize = 8;

    fn compress(&self, input: [Digest; 2]) -> Digest {
        *self.0.hash(input.as_flattened()).as_array()
    }

    fn compress_many(&self, inputs: &[[Digest; 2]], out: &mut [Digest]) {
        self.hash_many(inputs, out);
    }
}

/// Times `work` on copies of the input, after a pass that fills its caches.
fn timed<I: Clone, O>(passes: usize, input: &I, work: impl Fn(I) -> O) -> O {
    let mut output = work(input.clone());
    let mut total = Duration::ZERO;
    for _ in 0..passes {
        let input = input.clone();
        drop(output);
        let start = Instant::now();
        output = work(input);
        total += start.elapsed();
    }
    println!("{}", total.as_secs_f64());
    output
}

fn words(elements: &[BabyBear]) -> Vec<u32> {
    elements.iter().map(PrimeField32::as_canonical_u32).collect()
}

fn transform(passes: usize, table: &Table, dft: impl TwoAdicSubgroupDft<BabyBear>) -> Vec<u32> {
    words(&timed(passes, table, |table| dft.dft_batch(table)).to_row_major_matrix().values)
}

/// The roots of a batch of trees are the cap of one larger tree.
fn roots(leaves: RowMajorMatrix<u32>, trees: usize) -> (Vec<u32>, impl Sized) {
    let (leaf, node) = (Blake2s::new(b"leaf"), Blake2s::new(b"node"));
    let mmcs = MerkleTreeMmcs::<u32, u8, _, _, 2, 32>::new(leaf, node, trees.ilog2() as usize);
    let (cap, tree) = mmcs.commit_matrix(leaves);
    let roots = cap.roots().as_flattened().chunks(4).map(bytemuck::pod_read_unaligned);
    (roots.collect(), tree)
}

/// Times a commitment and an opening. Returns the example's root, and the values at its point.
fn commitment(passes: usize, mut coefficients: Table) -> Vec<u32> {
    let leaf = SerializingHasher::new(Blake2s::new(b"leaf"));
    let mmcs = MerkleTreeMmcs::<BabyBear, u8, _, _, 2, 32>::new(leaf, Blake2s::new(b"node"), 0);
    let fri = FriParameters {
        log_blowup: 2,
        log_final_poly_len: 0,
        max_log_arity: 1,
        num_queries: 50,
        batch_proof_of_work_bits: 0,
        commit_proof_of_work_bits: 0,
        query_proof_of_work_bits: 0,
        mmcs: ExtensionMmcs::<BabyBear, Extension, _>::new(mmcs.clone()),
    };
    let dft = Radix2DitParallel::default();
    let trace = dft.dft_batch(coefficients.clone()).to_row_major_matrix();
    let pcs = TwoAdicFriPcs::<BabyBear, _, _, _>::new(dft.clone(), mmcs, fri);
    let domain = Pcs::<Extension, Challenger>::natural_domain_for_degree(&pcs, trace.height());
    let point = Extension::from_basis_coefficients_fn(|i| BabyBear::from_usize(i + 1));

    let opened = timed(passes, &trace, |trace| {
        let mut challenger = Challenger::from_hasher(vec![], Blake2s::new(b"draw"));
        let (root, data) = Pcs::<Extension, Challenger>::commit(&pcs, [(domain, trace)]).unwrap();
        challenger.observe(root);
        let request = OpeningRequest { prover_data: &data, points: vec![vec![point]] };
        pcs.open(vec![request], &mut challenger).unwrap().0
    });

    // Plonky3's own commitment orders and encodes its rows differently.
    coefficients.pad_to_height(4 * trace.height(), BabyBear::ZERO);
    let extended = dft.dft_batch(coefficients).to_row_major_matrix();
    let (root, _) = roots(RowMajorMatrix::new(words(&extended.values), extended.width), 1);
    let values = opened[0][0][0].iter().flat_map(|v| words(v.as_basis_coefficients_slice()));
    root.into_iter().chain(values).collect()
}

fn main() {
    let args: Vec<_> = std::env::args().collect();
    let [passes, trees, columns] = [2, 3, 4].map(|i| args[i].parse::<usize>().unwrap());
    let bytes = std::fs::read(&args[5]).unwrap();
    let input: Vec<u32> = bytes.chunks(4).map(bytemuck::pod_read_unaligned).collect();
    let table = || Table::new(input.iter().copied().map(BabyBear::from_u32).collect(), columns);
    let output = match args[1].as_str() {
        "Radix2DitParallel" => transform(passes, &table(), Radix2DitParallel::default()),
        "Radix2DFTSmallBatch" => transform(passes, &table(), Radix2DFTSmallBatch::default()),
        "MerkleTreeMmcs" => {
            timed(passes, &RowMajorMatrix::new(input, columns), |leaves| roots(leaves, trees)).0
        }
        "TwoAdicFriPcs" => commitment(passes, table()),
        other => panic!("no work is named {other}"),
    };
    std::fs::write(&args[6], bytemuck::cast_slice(&output)).unwrap();
}
