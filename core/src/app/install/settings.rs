//! Edits one entry of another program's settings. All else in the file stays, comments and order included.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::Value;
use toml_edit::{DocumentMut, Item, Table};

/// Why the file cannot be edited.
type Outcome<T> = Result<T, String>;

pub struct Json(CstRootNode);

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(members) => {
            CstInputValue::Object(members.iter().map(|(key, item)| (key.clone(), input(item))).collect())
        }
    }
}

impl Json {
    pub fn parse(text: &str) -> Outcome<Self> {
        CstRootNode::parse(text, &ParseOptions::default()).map(Self).map_err(|error| error.to_string())
    }

    pub fn text(&self) -> String {
        self.0.to_string()
    }

    pub fn get(&self, [table, key]: [&str; 2]) -> Option<Value> {
        self.0.object_value()?.object_value(table)?.get(key)?.to_serde_value()
    }

    fn table(&self, name: &str) -> Outcome<CstObject> {
        let root = self.0.object_value_or_create().ok_or("it is not a JSON object")?;
        root.object_value_or_create(name).ok_or_else(|| format!("its {name} is not an object"))
    }

    /// With `None` the entry goes, and its table too if that is then empty.
    pub fn set(&self, path @ [name, key]: [&str; 2], value: Option<&Value>) -> Outcome<()> {
        if self.get(path).as_ref() == value {
            return Ok(());
        }
        let table = self.table(name)?;
        match (table.get(key), value) {
            (Some(entry), Some(value)) => entry.set_value(input(value)),
            (None, Some(value)) => drop(table.append(key, input(value))),
            (entry, None) => entry.into_iter().for_each(|entry| entry.remove()),
        }
        if table.properties().is_empty()
            && let Some(entry) = self.0.object_value().and_then(|root| root.get(name))
        {
            entry.remove();
        }
        Ok(())
    }

    /// Puts an item into a list, in place of any that `is_ours` picks. With `None` those only go.
    pub fn set_item(&self, path: [&str; 2], is_ours: impl Fn(&Value) -> bool, item: Option<&Value>) -> Outcome<()> {
        let items: Vec<Value> = serde_json::from_value(self.get(path).unwrap_or(Value::Array(Vec::new())))
            .map_err(|_| format!("its {} is not a list", path.join(".")))?;
        let (ours, mut others): (Vec<_>, Vec<_>) = items.into_iter().partition(&is_ours);
        if ours.iter().eq(item) {
            return Ok(());
        }
        let [name, key] = path;
        let Some(list) = self.table(name)?.array_value(key).filter(|_| !others.is_empty()) else {
            others.extend(item.cloned());
            return self.set(path, (!others.is_empty()).then(|| others.into()).as_ref());
        };
        let stale =
            list.elements().into_iter().filter(|node| node.to_serde_value().is_some_and(|value| is_ours(&value)));
        for node in stale {
            node.remove();
        }
        if let Some(item) = item {
            list.append(input(item));
        }
        Ok(())
    }
}

/// Sets these keys of the table `[outer.name]`, or with `None` removes the table.
pub fn set_toml_table(
    text: &str,
    [outer, name]: [&str; 2],
    keys: Option<&[(&str, toml_edit::Value)]>,
) -> Outcome<String> {
    crate::base::json::check_toml_depth(text).map_err(|error| error.cause)?;
    let mut document: DocumentMut = text.parse().map_err(|error: toml_edit::TomlError| error.message().to_owned())?;
    let Some(keys) = keys else {
        document.get_mut(outer).and_then(Item::as_table_like_mut).map(|tables| tables.remove(name));
        return Ok(document.to_string());
    };
    let mut implicit = Table::new();
    implicit.set_implicit(true);
    let unfit = || format!("its {outer} is not a table of tables");
    let tables = document.entry(outer).or_insert(implicit.into());
    let empty =
        if tables.is_inline_table() { toml_edit::value(toml_edit::InlineTable::new()) } else { toml_edit::table() };
    let table = tables.as_table_like_mut().ok_or_else(unfit)?.entry(name).or_insert(empty);
    let table = table.as_table_like_mut().ok_or_else(unfit)?;
    for (key, value) in keys {
        table.insert(key, toml_edit::value(value.clone()));
    }
    Ok(document.to_string())
}
