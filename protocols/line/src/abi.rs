//! The C interface of a player in a dynamic library. [`HEADER`] states its contract.
#![allow(unsafe_code, reason = "this is the plugin boundary")]

use std::ffi::{CStr, CString, c_char, c_void};

use crate::{Bot, Request, Session};

/// The C header, `aireversi_player.h`.
pub const HEADER: &str = include_str!("../include/aireversi_player.h");

/// The version that a [`PlayerTable`] begins with.
pub const ABI_VERSION: u32 = 1;

/// The name of the exported [`Entry`].
pub const ENTRY_SYMBOL: &str = "aireversi_player_v1";

/// The one function that a library exports.
pub type Entry = unsafe extern "C" fn() -> *const PlayerTable;

/// Sends one line to the host.
pub type Emit = unsafe extern "C" fn(host: *mut c_void, line: *const c_char);

/// `aireversi_player` in the header. The functions are optional only because C can leave them null.
#[repr(C)]
pub struct PlayerTable {
    /// [`ABI_VERSION`].
    pub abi_version: u32,
    /// Makes a player, or returns null.
    pub create: Option<unsafe extern "C" fn() -> *mut c_void>,
    /// Hands a player one line.
    pub receive: Option<unsafe extern "C" fn(*mut c_void, *const c_char, Emit, *mut c_void)>,
    /// Frees a player.
    pub destroy: Option<unsafe extern "C" fn(*mut c_void)>,
}

impl PlayerTable {
    /// The table that plays `B`. A panic in `B` aborts the process that hosts it.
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

/// Makes a `cdylib` crate a player, given a type that is `Bot + Default + Send`.
///
/// Use it only in a crate that nothing else links: two of this symbol in one program become one.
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
