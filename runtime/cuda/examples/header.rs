//! Prints `cuda.h`.

fn main() {
    print!("{}", vgpu_cuda::header::render());
}
