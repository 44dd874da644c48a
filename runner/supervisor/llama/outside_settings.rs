//! Makes sure that a llama-server that the runner starts takes its settings only from the player's
//! manifest (the TOML file that describes the player).
//!
//! Besides its command line, llama.cpp reads settings from environment variables and from two
//! config files. Such settings could change the results without being saved in the run folder. So
//! only the settings that choose the hardware are allowed through.

use std::path::{Path, PathBuf};
use std::sync::Once;

use aireversi_chat::Error;
use tokio::process::Command;

const SYSTEM_FILE: &str = "/etc/llama.cpp/config.ini";
const USER_FILE: &str = "llama.cpp/config.ini";

/// The value given to `XDG_CONFIG_HOME` to hide the user's config file. llama.cpp then looks for
/// the file in this folder, which does not exist.
const MISSING_FOLDER: &str = "/nonexistent";

const VARIABLE_PREFIX: &str = "LLAMA_ARG_";

/// The variables that llama.cpp reads as settings although they do not start with
/// `VARIABLE_PREFIX`.
const OTHER_VARIABLES: [&str; 2] = ["LLAMA_API_KEY", "LLAMA_CHAT_TEMPLATE_KWARGS"];

/// The settings that only choose the hardware that a model runs on. The list has both the long and
/// the short names, because a config file may use either.
const HARDWARE_SETTINGS: [&str; 22] = [
    "threads",
    "t",
    "threads-batch",
    "tb",
    "device",
    "dev",
    "n-gpu-layers",
    "gpu-layers",
    "ngl",
    "main-gpu",
    "mg",
    "split-mode",
    "sm",
    "tensor-split",
    "ts",
    "override-tensor",
    "cpu-moe",
    "n-cpu-moe",
    "mmproj-offload",
    "mlock",
    "mmap",
    "numa",
];

/// Hides the user's config file and llama.cpp's environment variables from `command`, except for
/// the variables that choose the hardware.
///
/// The system's config file cannot be hidden. So this fails if that file has a setting that is not
/// about hardware, and that the command's own flags do not override.
pub fn exclude(command: &mut Command) -> Result<(), Error> {
    let variables = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    let mut ignored = Vec::from_iter(variables.filter(|name| {
        OTHER_VARIABLES.contains(&&**name)
            || (name.starts_with(VARIABLE_PREFIX) && !is_for_hardware(name))
    }));
    for name in &ignored {
        command.env_remove(name);
    }
    if let Some(file) = user_file().filter(|file| file.exists()) {
        command.env("XDG_CONFIG_HOME", MISSING_FOLDER);
        ignored.push(file.display().to_string());
    }
    if !ignored.is_empty() {
        static WARNING: Once = Once::new();
        let ignored = ignored.join(", ");
        WARNING.call_once(|| {
            tracing::warn!("llama-server is started without {ignored}; to use such settings, put them in `args` under [model], which is recorded");
        });
    }

    let system_settings = std::fs::read_to_string(SYSTEM_FILE).unwrap_or_default();
    let flags = Vec::from_iter(command.as_std().get_args().filter_map(|arg| arg.to_str()));
    match unrecorded_setting(&system_settings, &flags) {
        Some(key) => Err(Error::Fatal(format!(
            "{SYSTEM_FILE} sets `{key}`, which would change results without being recorded; remove it there, or give the same flag in `args` under [model]"
        ))),
        None => Ok(()),
    }
}

fn user_file() -> Option<PathBuf> {
    let folder = std::env::var_os("XDG_CONFIG_HOME").filter(|it| !it.is_empty()).map(PathBuf::from);
    Some(folder.or_else(|| Some(std::env::home_dir()?.join(".config")))?.join(Path::new(USER_FILE)))
}

/// Converts the name of a setting to a common form, so that the flag `--top-k` and the variable
/// `LLAMA_ARG_TOP_K` both become `top-k`.
fn flag_name(setting: &str) -> String {
    setting
        .trim_start_matches(VARIABLE_PREFIX)
        .trim_start_matches('-')
        .to_lowercase()
        .replace('_', "-")
}

fn is_for_hardware(setting: &str) -> bool {
    HARDWARE_SETTINGS.contains(&flag_name(setting).trim_start_matches("no-"))
}

/// Returns the first key in the config file `ini` that could change results and is not overridden
/// by `flags`. llama.cpp reads only the keys before the first section and those under `[*]` or
/// `[default]`, so other sections are ignored.
fn unrecorded_setting<'a>(ini: &'a str, flags: &[&str]) -> Option<&'a str> {
    let mut is_read = true;
    let keys = ini.lines().map(str::trim).filter_map(|line| {
        if line.starts_with('[') {
            is_read = line.starts_with("[*]") || line.starts_with("[default]");
        }
        let (key, _) = line.split_once('=').filter(|_| is_read && !line.starts_with([';', '#']))?;
        Some(key.trim())
    });
    let is_given =
        |key| flags.iter().any(|it| it.starts_with('-') && flag_name(it) == flag_name(key));
    keys.into_iter().find(|&key| key != "version" && !is_for_hardware(key) && !is_given(key))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_setting_that_is_read_and_could_change_a_result_is_refused() {
        let harmless =
            "version = 1\n; top-k = 1\nngl = 99\n[other]\ntemp = 1\n[*]\nLLAMA_ARG_THREADS=4\n";
        assert_eq!(unrecorded_setting(harmless, &[]), None);
        let sampling = format!("{harmless}top-k = 5\r\n");
        assert_eq!(unrecorded_setting(&sampling, &["-c", "top-k"]), Some("top-k"));
        assert_eq!(unrecorded_setting(&sampling, &["--top-k", "40"]), None);
    }
}
