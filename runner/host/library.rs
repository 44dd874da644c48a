//! Hosts a player from a dynamic library, which is loaded into this process. The library's
//! interface is defined by the C header `aireversi_player.h`, called "the header" below.
#![allow(unsafe_code, reason = "this is the plugin boundary")]

use std::ffi::{CStr, c_char, c_void};
use std::io::{self, BufRead, Write};
use std::path::Path;

use aireversi_protocol::Request;
use aireversi_protocol::abi::{ABI_VERSION, ENTRY_SYMBOL, Emit, Entry, PlayerTable};
use anyhow::{Context, bail, ensure};

use crate::process::{STDOUT, divert_stdout};
use crate::text::lines_of;

pub struct Library {
    player: *mut c_void,
    receive: unsafe extern "C" fn(*mut c_void, *const c_char, Emit, *mut c_void),
    destroy: unsafe extern "C" fn(*mut c_void),
    /// The buffer for the line that is passed to the library, including its NUL terminator.
    line: Vec<u8>,
}

impl Library {
    pub fn load(path: &Path) -> anyhow::Result<Self> {
        // Anything that the library prints must not mix with its answers or with the runner's
        // results.
        divert_stdout()?;
        // SAFETY: loading runs the library's own code, which the user chose to run.
        let library = unsafe { libloading::Library::new(path) }?;
        // The library is never unloaded, because it may leave threads or thread-local destructors
        // behind.
        let library = Box::leak(Box::new(library));
        // SAFETY: the header gives this symbol the type `Entry`.
        let entry = unsafe { library.get::<Entry>(ENTRY_SYMBOL) }.with_context(|| {
            format!("it does not export {ENTRY_SYMBOL}; see aireversi_player.h")
        })?;
        // SAFETY: the header requires the entry function to return a table that stays valid. Every
        // version of the table starts with the ABI version, and the rest is read only if that
        // matches.
        let table = unsafe {
            let table = entry();
            let version = table.cast::<u32>().as_ref().context("its entry returned NULL")?;
            ensure!(*version == ABI_VERSION, "it has ABI version {version}, not {ABI_VERSION}");
            &*table
        };
        let &PlayerTable {
            create: Some(create),
            receive: Some(receive),
            destroy: Some(destroy),
            ..
        } = table
        else {
            bail!("a function in its table is NULL");
        };
        // SAFETY: `create` takes nothing, and may be called from any thread.
        let player = unsafe { create() };
        ensure!(!player.is_null(), "its create function returned NULL");
        Ok(Self { player, receive, destroy, line: Vec::new() })
    }

    /// Sends the player one line, and passes each line that it emits to `on_line`.
    pub fn receive(&mut self, line: &str, mut on_line: &mut dyn FnMut(&str)) {
        unsafe extern "C" fn emit(host: *mut c_void, line: *const c_char) {
            if !line.is_null() {
                // SAFETY: the header requires that `host` is the pointer passed below, that the
                // call has not returned yet, and that `line` ends with a NUL.
                let (on_line, line) =
                    unsafe { (&mut *host.cast::<&mut dyn FnMut(&str)>(), CStr::from_ptr(line)) };
                lines_of(&line.to_string_lossy()).for_each(on_line);
            }
        }
        self.line.clear();
        self.line.extend_from_slice(line.as_bytes());
        self.line.push(0);
        // SAFETY: the player is alive, `&mut self` rules out concurrent calls, and the line ends
        // with a NUL.
        unsafe {
            (self.receive)(self.player, self.line.as_ptr().cast(), emit, (&raw mut on_line).cast())
        }
    }

    /// Leaks a player whose state can no longer be trusted, so that its code is not called again.
    pub fn abandon(mut self) {
        self.player = std::ptr::null_mut();
    }
}

impl Drop for Library {
    fn drop(&mut self) {
        if !self.player.is_null() {
            // SAFETY: the player came from `create`, and is never used again.
            unsafe { (self.destroy)(self.player) }
        }
    }
}

/// Runs this process as a player program that forwards every line to the library.
pub fn serve(path: &Path) -> anyhow::Result<()> {
    let mut library =
        Library::load(path).with_context(|| format!("cannot load {}", path.display()))?;
    for line in io::stdin().lock().lines() {
        let line = line?;
        let mut written = Ok(());
        library.receive(&line, &mut |reply| {
            written = (&*STDOUT).write_all(format!("{reply}\n").as_bytes())
        });
        written?;
        if Request::parse(&line) == Some(Request::Quit) {
            break;
        }
    }
    Ok(())
}
