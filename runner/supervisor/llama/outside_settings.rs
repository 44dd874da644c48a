//! llama.cpp also takes settings from two files and from the environment. They would change
//! results without being in the record, so a managed server gets only those for its hardware.

use std::path::{Path, PathBuf};
use std::sync::Once;

use aireversi_chat::Error;
use tokio::process::Command;

const SYSTEM_FILE: &str = "/etc/llama.cpp/config.ini";
const USER_FILE: &str = "llama.cpp/config.ini";

/// llama.cpp looks for the user's file in this folder instead, and finds none.
const MISSING_FOLDER: &str = "/nonexistent";

const VARIABLE_PREFIX: &str = "LLAMA_ARG_";

/// These variables act as flags too, although they lack the prefix.
const OTHER_VARIABLES: [&str; 2] = ["LLAMA_API_KEY", "LLAMA_CHAT_TEMPLATE_KWARGS"];

/// The settings that say only where a model computes, by each name that a file may use.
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

/// Keeps the user's file and variables from the command. The system's file cannot be hidden, so
/// this fails if that sets something that the command's flags do not replace.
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

/// A setting may be named as a flag or as a variable.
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

/// Returns the first key of a config file that matters and is not among the flags. llama.cpp
/// reads only the keys before the first section, and those under `[*]`.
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
