//! hiprtc. The kernels are built in, so every program compiles to the same single byte.

type Unused = usize;

export! {
    fn hiprtcCreateProgram(_: Unused, _: Unused, _: Unused, _: i32, _: Unused, _: Unused) {}
    fn hiprtcCompileProgram(_: Unused, _: i32, _: Unused) {}
    fn hiprtcGetCodeSize(_: Unused, size: *mut usize) { *size = 1 }
    fn hiprtcGetCode(_: Unused, code: *mut u8) { *code = 0 }
    fn hiprtcDestroyProgram(_: Unused) {}
    fn hipModuleLoadData(_: Unused, _: Unused) {}
}
