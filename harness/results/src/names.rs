//! Looking up a name that a user typed.

/// A name that is not on its axis. The message suggests the nearest one, or lists them all.
#[derive(Debug, thiserror::Error)]
#[error("unknown {axis} {name:?}; {remedy}")]
pub struct UnknownName {
    axis: String,
    name: String,
    remedy: String,
}

/// Names less alike than this are not offered as a correction.
const LEAST_SIMILARITY: f64 = 0.8;

/// The item among `known` that `name_of` calls `name`.
pub fn find<T, N: AsRef<str>>(
    axis: &str,
    name: &str,
    known: impl IntoIterator<Item = T>,
    name_of: impl Fn(&T) -> N,
) -> Result<T, UnknownName> {
    let mut others = Vec::new();
    for item in known {
        let other = name_of(&item).as_ref().to_owned();
        if other == name {
            return Ok(item);
        }
        others.push(other);
    }
    let similarity = |other: &str| strsim::jaro(&name.to_lowercase(), other);
    let remedy = match others.iter().max_by(|a, b| similarity(a).total_cmp(&similarity(b))) {
        Some(near) if similarity(near) >= LEAST_SIMILARITY => format!("did you mean {near:?}?"),
        _ => format!("choose from {}", others.join(", ")),
    };
    Err(UnknownName { axis: axis.to_owned(), name: name.to_owned(), remedy })
}

#[cfg(test)]
mod tests {
    #[test]
    fn suggests_or_lists() {
        let find = |name| {
            super::find("pattern", name, ["dense", "kernel"], |n| *n).map_err(|e| e.to_string())
        };
        assert_eq!(find("dense"), Ok("dense"));
        assert_eq!(
            find("kernal").unwrap_err(),
            r#"unknown pattern "kernal"; did you mean "kernel"?"#
        );
        assert_eq!(find("x").unwrap_err(), r#"unknown pattern "x"; choose from dense, kernel"#);
    }
}
