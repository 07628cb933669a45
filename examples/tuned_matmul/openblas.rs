//! OpenBLAS on one thread, with the best kernel that the CPU can run.

use beaver_runtime::PassResult;
use libloading::Library;
use std::ffi::{CStr, c_char};

type Sgemm = unsafe extern "C" fn(
    i32,
    i32,
    i32,
    i32,
    i32,
    i32,
    f32,
    *const f32,
    i32,
    *const f32,
    i32,
    f32,
    *mut f32,
    i32,
);

pub(crate) struct OpenBlas {
    sgemm: Sgemm,
    kernel: String,
    _library: Library,
}

impl OpenBlas {
    /// Call it before any thread starts.
    pub(crate) fn load() -> PassResult<Self> {
        // SAFETY: no other thread reads the environment yet. OpenBLAS's initialisers are sound, and
        // its two functions have these types.
        unsafe {
            std::env::set_var("OPENBLAS_NUM_THREADS", "1");
            std::env::remove_var("OPENBLAS_CORETYPE");
            std::env::remove_var("OPENBLAS_L2_SIZE");
            // Left to itself, it uses an older kernel on a CPU that is newer than it is.
            #[cfg(target_arch = "x86_64")]
            if is_x86_feature_detected!("avx512vl") {
                std::env::set_var("OPENBLAS_CORETYPE", "SkylakeX");
            }
            let library = Library::new("libopenblas.so.0")
                .map_err(|_| "cannot load OpenBLAS; install `libopenblas-dev`")?;
            let kernel = CStr::from_ptr(library
                .get::<unsafe extern "C" fn() -> *const c_char>("openblas_get_corename")?(
            ));
            Ok(Self {
                sgemm: *library.get("cblas_sgemm")?,
                kernel: kernel.to_string_lossy().into_owned(),
                _library: library,
            })
        }
    }

    pub(crate) fn kernel(&self) -> &str {
        &self.kernel
    }

    /// `c += a * b`, for square matrices in row-major order.
    pub(crate) fn multiply(&self, size: usize, a: &[f32], b: &[f32], c: &mut [f32]) {
        const ROW_MAJOR: i32 = 101;
        const AS_IS: i32 = 111;
        assert!([a.len(), b.len(), c.len()] == [size * size; 3]);
        let n = size as i32;
        // SAFETY: each matrix has `size` rows of `size` elements.
        unsafe {
            (self.sgemm)(
                ROW_MAJOR,
                AS_IS,
                AS_IS,
                n,
                n,
                n,
                1.0,
                a.as_ptr(),
                n,
                b.as_ptr(),
                n,
                1.0,
                c.as_mut_ptr(),
                n,
            )
        }
    }
}
