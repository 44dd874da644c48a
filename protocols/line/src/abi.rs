//! The C interface through which the runner calls a player that is built as a dynamic library. The
//! *host* is the process that loads the library. The C header, [`HEADER`], documents the rules that
//! the host and the library must follow.
#![allow(unsafe_code, reason = "this is the plugin boundary")]

use std::ffi::{CStr, CString, c_char, c_void};

use crate::{Bot, Request, Session};

/// The C header, `aireversi_player.h`.
pub const HEADER: &str = include_str!("../include/aireversi_player.h");

/// The interface version, which is the first field of a [`PlayerTable`].
pub const ABI_VERSION: u32 = 1;

/// The symbol name of the exported [`Entry`] function.
pub const ENTRY_SYMBOL: &str = "aireversi_player_v1";

/// The type of the only function that a library exports.
pub type Entry = unsafe extern "C" fn() -> *const PlayerTable;

/// The callback with which a player sends one line to the host.
pub type Emit = unsafe extern "C" fn(host: *mut c_void, line: *const c_char);

/// The table of a library's functions, called `aireversi_player` in the header. All functions are
/// required. They are wrapped in `Option` only because C code can leave them null.
#[repr(C)]
pub struct PlayerTable {
    /// The interface version, which must equal [`ABI_VERSION`].
    pub abi_version: u32,
    /// Creates a player, or returns null on failure.
    pub create: Option<unsafe extern "C" fn() -> *mut c_void>,
    /// Passes one line to a player.
    pub receive: Option<unsafe extern "C" fn(*mut c_void, *const c_char, Emit, *mut c_void)>,
    /// Frees a player.
    pub destroy: Option<unsafe extern "C" fn(*mut c_void)>,
}

impl PlayerTable {
    /// Returns the function table for the bot type `B`. A panic in `B` aborts the host process.
    pub const fn of<B: Bot + Default + Send>() -> Self {
        Self {
            abi_version: ABI_VERSION,
            create: Some(create::<B>),
            receive: Some(receive::<B>),
            destroy: Some(destroy::<B>),
        }
    }
}

extern "C" fn create<B: Bot + Default>() -> *mut c_void {
    Box::into_raw(Box::new(Session::new(B::default()))).cast()
}

unsafe extern "C" fn receive<B: Bot>(
    player: *mut c_void,
    line: *const c_char,
    emit: Emit,
    host: *mut c_void,
) {
    // SAFETY: the host passes a pointer from `create::<B>`, never in overlapping calls, and a
    // NUL-terminated line that outlives this call.
    let (session, line) = unsafe { (&mut *player.cast::<Session<B>>(), CStr::from_ptr(line)) };
    if let Some(request) = Request::parse(&line.to_string_lossy()) {
        session.receive(request, &mut |reply| {
            let line = CString::new(reply.to_string()).expect("a reply displays without NUL");
            // SAFETY: `emit` is called during `receive`, on its thread, with its `host`.
            unsafe { emit(host, line.as_ptr()) }
        });
    }
}

unsafe extern "C" fn destroy<B: Bot>(player: *mut c_void) {
    // SAFETY: the host passes a pointer from `create::<B>`, and never uses it again.
    drop(unsafe { Box::from_raw(player.cast::<Session<B>>()) });
}

/// Exports a `Bot + Default + Send` type as the player of a `cdylib` crate.
///
/// Use this macro only in a crate that no other crate links to. The exported symbol has a fixed
/// name, so two definitions in one program would collide.
#[macro_export]
macro_rules! export_library {
    ($bot:ty) => {
        #[allow(unsafe_code, reason = "the host finds the entry by its name")]
        #[unsafe(no_mangle)]
        extern "C" fn aireversi_player_v1() -> *const $crate::abi::PlayerTable {
            static TABLE: $crate::abi::PlayerTable = $crate::abi::PlayerTable::of::<$bot>();
            &TABLE
        }
    };
}
