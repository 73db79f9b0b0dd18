//! The API on the CPU driver in `$VGPU_DIST`.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use libloading::Library;
use vgpu_runtime::{Arg, Device, Error, LaunchConfig, Module, Scalar};
use vgpu_toolkit::{PtxOptions, Toolkit};

const SOURCE: &str = "
struct Line { float slope; int offset; };
__global__ void apply(float *data, Line line) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    data[i] = data[i] * line.slope + line.offset;
}
__global__ void add(int *data, int amount) { data[threadIdx.x] += amount; }
template <class T> __global__ void clear(T *data) { *data = 0; }
template __global__ void clear<int>(int *);
template __global__ void clear<float>(float *);
";

/// Loaded by its path, after which the loader knows it as libcuda.so.1.
static DRIVER: LazyLock<(Library, String)> = LazyLock::new(|| {
    let built = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../dist");
    let dist = std::env::var_os("VGPU_DIST").map_or(built, PathBuf::from);
    let ptx = Toolkit::at(&dist).unwrap().compile_to_ptx(SOURCE, "test.cu", &PtxOptions::default());
    // SAFETY: our driver's initialisers ask nothing of the caller.
    (unsafe { Library::new(dist.join("lib/libcuda.so.1")) }.unwrap(), ptx.unwrap())
});

fn open() -> (Device, Module) {
    let ptx = &DRIVER.1;
    let device = Device::new(0).unwrap();
    let module = device.load_ptx(ptx).unwrap();
    (device, module)
}

#[test]
fn a_kernel_takes_a_structure_and_outlives_its_module_and_device() {
    let (device, module) = open();
    let (apply, stream) = (module.kernel("apply").unwrap(), device.stream().unwrap());
    let data = device.upload(&(0..128).map(|i| i as f32).collect::<Vec<_>>()).unwrap();
    let copy = device.malloc(512).unwrap();
    drop((device, module));

    let line = [0.5f32.to_le_bytes(), 3i32.to_le_bytes()].concat();
    let config = LaunchConfig::new([2, 1, 1], [64, 1, 1]);
    stream.launch(&apply, config, &[(&data).into(), Arg::Bytes(&line)]).unwrap();
    stream.copy(&data, &copy).unwrap();
    drop((apply, data));
    let expected: Vec<_> = (0..128).map(|i| i as f32 / 2.0 + 3.0).collect();
    assert_eq!(copy.to_vec::<f32>().unwrap(), expected);
}

#[test]
fn threads_share_a_device_and_a_kernel() {
    let (device, module) = open();
    let add = module.kernel("add").unwrap();
    std::thread::scope(|scope| {
        for amount in 1..=4 {
            let (device, add) = (&device, &add);
            scope.spawn(move || {
                let (stream, data) =
                    (device.stream().unwrap(), device.zeros(Scalar::I32, 8).unwrap());
                for _ in 0..100 {
                    let config = LaunchConfig::new([1; 3], [8, 1, 1]);
                    stream.launch(add, config, &[(&data).into(), amount.into()]).unwrap();
                }
                assert_eq!(data.to_vec::<i32>().unwrap(), [100 * amount; 8]);
            });
        }
    });
}

#[test]
fn a_wrong_launch_runs_nothing() {
    let (device, module) = open();
    let (add, stream) = (module.kernel("add").unwrap(), device.stream().unwrap());
    let (ints, floats) = (device.upload(&[5i32]).unwrap(), device.upload(&[5f32]).unwrap());
    let launch = |block, args: &[Arg]| stream.launch(&add, LaunchConfig::new([1; 3], block), args);
    let one = [1; 3];
    assert!(matches!(launch(one, &[(&ints).into()]), Err(Error::ArgumentCount { given: 1, .. })));
    let wrong_at = |args: &[Arg]| match launch(one, args) {
        Err(Error::ArgumentType { position, .. }) => position,
        other => panic!("{other:?}"),
    };
    assert_eq!(wrong_at(&[(&floats).into(), 1.into()]), 1);
    assert_eq!(wrong_at(&[(&ints).into(), 1.0.into()]), 2);
    assert!(matches!(
        launch([0, 1, 1], &[(&ints).into(), 1.into()]),
        Err(Error::LaunchShape { .. })
    ));
    assert_eq!(
        (ints.to_vec::<i32>().unwrap(), floats.to_vec::<f32>().unwrap()),
        (vec![5], vec![5.0])
    );
}

#[test]
fn a_kernel_is_found_by_a_name_that_only_it_has() {
    let (device, module) = open();
    assert_eq!(module.kernel("clear<int>").unwrap().signature().to_string(), "clear<int>(i32*)");
    assert!(matches!(module.kernel("clear"), Err(Error::AmbiguousKernel { .. })));
    assert!(matches!(module.kernel("missing"), Err(Error::NoKernel { .. })));
    assert!(matches!(device.load_ptx("\x7fELF"), Err(Error::Ptx(_))));
    assert!(matches!(Device::new(9), Err(Error::NoDevice { count: 1, .. })));
}

#[test]
fn a_buffer_starts_as_zeros_and_keeps_its_bounds() {
    let (device, _) = open();
    drop(device.upload(&[7u8; 8]).unwrap());
    let buffer = device.zeros(Scalar::U16, 4).unwrap();
    buffer.write(2, &[1, 0]).unwrap();
    assert!(matches!(buffer.write(7, &[9, 9]), Err(Error::OutOfBounds { .. })));
    assert!(matches!(buffer.read(usize::MAX, &mut [0; 2]), Err(Error::OutOfBounds { .. })));
    assert!(matches!(buffer.to_vec::<f32>(), Err(Error::ElementType { .. })));
    assert_eq!(buffer.to_vec::<u16>().unwrap(), [0, 1, 0, 0]);
    assert!(device.upload::<u8>(&[]).unwrap().to_vec::<u8>().unwrap().is_empty());
    assert!(matches!(device.zeros(Scalar::F64, usize::MAX), Err(Error::OutOfMemory { .. })));
}
