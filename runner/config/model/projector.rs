//! Finds the projector of a GGUF model, from the file names in the model's folder. The projector
//! (`mmproj`) is a second file, which the model needs in order to see pictures.
//!
//! A file name is split into a family and a precision. In `Eye-1B-Q8_0.gguf`, the family is
//! `Eye-1B` and the precision is `Q8_0`.

use std::path::{Path, PathBuf};

const PROJECTOR_WORD: &str = "mmproj";

/// Returns the model's projector, or `None` if the folder has none or the choice is ambiguous.
pub fn find_beside(model: &Path) -> Option<PathBuf> {
    let entries = model.parent()?.read_dir().ok()?.flatten();
    let mut names =
        Vec::from_iter(entries.filter_map(|entry| entry.file_name().into_string().ok()));
    names.retain(|name| is_gguf(Path::new(name)));
    names.sort();
    let names = Vec::from_iter(names.iter().map(String::as_str));
    choose(model.file_name()?.to_str()?, &names).map(|name| model.with_file_name(name))
}

pub fn is_gguf(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("gguf"))
}

pub fn is_projector(name: &str) -> bool {
    name.to_lowercase().contains(PROJECTOR_WORD)
}

/// Chooses the projector for `model` among the file names `names`.
///
/// A projector is preferred if its family equals or begins with the model's family. Any other
/// projector is chosen only if the folder holds a single model (in any number of precisions),
/// because a wrong projector may load without an error and give the model a garbled picture.
fn choose<'a>(model: &str, names: &[&'a str]) -> Option<&'a str> {
    let wanted = family(model);
    let projectors = || names.iter().copied().filter(|name| is_projector(name));
    let is_alone = names.iter().all(|name| is_projector(name) || family(name) == wanted);
    // A projector is claimed if it matches another model that has a longer name. For example,
    // `mmproj-Eye-Tuned` belongs to `Eye-Tuned` and not to `Eye`.
    let is_claimed = |projector: &str| {
        let others = names.iter().filter(|name| !is_projector(name)).map(|name| family(name));
        others
            .filter(|other| other.len() > wanted.len())
            .any(|other| family(projector).starts_with(&other))
    };
    // These are the candidates, from the best match to the worst. The first group that is not empty
    // is used.
    let groups = [
        Vec::from_iter(projectors().filter(|name| family(name) == wanted)),
        Vec::from_iter(
            projectors().filter(|name| family(name).starts_with(&wanted) && !is_claimed(name)),
        ),
        Vec::from_iter(projectors().filter(|name| is_alone && family(name).is_empty())),
        Vec::from_iter(projectors().filter(|_| is_alone)),
    ];
    let group = groups.into_iter().find(|group| !group.is_empty())?;
    // The choice is ambiguous unless the group is one projector in several precisions.
    let is_one_projector = group.iter().all(|name| family(name) == family(group[0]));
    let same_precision = group.iter().find(|name| precision(name) == precision(model));
    same_precision.or(group.first()).copied().filter(|_| is_one_projector)
}

/// Splits a file name into lower-case words, without the extension, "mmproj" and "model".
fn words(name: &str) -> Vec<String> {
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem).to_lowercase();
    let words = stem
        .split(['-', '_', '.', ' '])
        .filter(|word| ![PROJECTOR_WORD, "model", ""].contains(word));
    words.map(str::to_owned).collect()
}

/// Returns the words of a file's name that come before its precision.
fn family(name: &str) -> Vec<String> {
    words(name).into_iter().take_while(|word| !starts_precision(word)).collect()
}

fn precision(name: &str) -> Vec<String> {
    words(name).into_iter().skip_while(|word| !starts_precision(word)).collect()
}

/// Matches the first word of a precision such as `Q4_K_M`, `UD-IQ2_XS` or `BF16`.
fn starts_precision(word: &str) -> bool {
    let letters = word.trim_end_matches(|c: char| c.is_ascii_digit());
    word == "ud"
        || (letters != word && ["q", "iq", "tq", "f", "bf", "fp", "mxfp"].contains(&letters))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_model_in_a_shared_folder_gets_its_own_projector_or_none() {
        let names = [
            "Eye-1B-Q8_0.gguf",
            "Eye-1B-Tuned-Q4_K_M.gguf",
            "Eye-2B-Q4_K_M.gguf",
            "Text-3B-Q8_0.gguf",
            "mmproj-Eye-1B-F16.gguf",
            "mmproj-Eye-1B-Q8_0.gguf",
            "mmproj-Eye-2B-fast-F16.gguf",
            "mmproj-F16.gguf",
        ];
        let chosen = Vec::from_iter(names[..4].iter().map(|model| choose(model, &names)));
        assert_eq!(chosen, [Some(names[5]), None, Some(names[6]), None]);
    }

    #[test]
    fn a_model_that_is_alone_gets_a_projector_of_any_name_unless_there_are_several() {
        let mut names = vec!["Eye-UD-Q4_K_XL.gguf", "Eye-Q8_0.gguf", "mmproj-model-f16.gguf"];
        assert_eq!(choose(names[0], &names), Some(names[2]));
        names[2] = "vision.mmproj.gguf";
        assert_eq!(choose(names[0], &names), Some(names[2]));
        names.push("other.mmproj.gguf");
        assert_eq!(choose(names[0], &names), None);
    }
}
