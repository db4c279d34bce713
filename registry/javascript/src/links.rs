//! What one module imports and exports, by its `import` and `export` statements.

use foldhash::HashMap;
use oxc_ast::ast::*;

/// One `import`, or one `export … from`.
pub struct Import<'a> {
    pub source: &'a StringLiteral<'a>,
    /// Empty for `import "x"` and `export * from "x"`.
    pub names: Vec<ImportedName<'a>>,
    pub attributes: Option<&'a WithClause<'a>>,
}

pub struct ImportedName<'a> {
    /// `None` for the whole namespace.
    pub name: Option<&'a str>,
    /// `None` where it is only passed on.
    pub local: Option<&'a BindingIdentifier<'a>>,
    pub span: Span,
}

/// Where an exported name gets its value.
#[derive(Clone, Copy)]
pub enum Export<'a> {
    /// A variable of the module.
    Local(&'a str),
    /// `export default …`.
    Default,
    /// Another module's export, or with no name its namespace.
    From { specifier: &'a str, name: Option<&'a str> },
}

/// Leaves out what is marked `type`.
#[derive(Default)]
pub struct Links<'a> {
    pub imports: Vec<Import<'a>>,
    pub exports: HashMap<&'a str, Export<'a>>,
    /// The specifiers of `export * from`.
    pub stars: Vec<&'a str>,
}

impl<'a> Links<'a> {
    pub fn of(program: &'a Program<'a>) -> Self {
        let mut links = Self::default();
        for statement in &program.body {
            match statement {
                Statement::ImportDeclaration(import) if import.import_kind.is_value() => links.import(import),
                Statement::ExportFromDeclaration(export) if export.export_kind.is_value() => links.export_from(export),
                Statement::ExportAllDeclaration(export) if export.export_kind.is_value() => links.export_all(export),
                Statement::ExportDeclaration(export) => links.export_declared(&export.declaration),
                Statement::ExportNamedDeclaration(export) if export.export_kind.is_value() => {
                    for item in export.specifiers.iter().filter(|item| item.export_kind.is_value()) {
                        links.exports.insert(item.exported.name().as_str(), Export::Local(item.local.name().as_str()));
                    }
                }
                Statement::ExportDefaultDeclaration(_) => drop(links.exports.insert("default", Export::Default)),
                _ => {}
            }
        }
        links
    }

    pub fn has_exports(&self) -> bool {
        !self.exports.is_empty() || !self.stars.is_empty()
    }

    fn import(&mut self, import: &'a ImportDeclaration<'a>) {
        let items = import.specifiers.as_ref().map_or(&[][..], |items| items.as_slice());
        let mut names = Vec::new();
        for item in items {
            let (name, local) = match item {
                ImportDeclarationSpecifier::ImportSpecifier(item) if item.import_kind.is_type() => continue,
                ImportDeclarationSpecifier::ImportSpecifier(item) => (Some(item.imported.name().as_str()), &item.local),
                ImportDeclarationSpecifier::ImportDefaultSpecifier(item) => (Some("default"), &item.local),
                ImportDeclarationSpecifier::ImportNamespaceSpecifier(item) => (None, &item.local),
            };
            names.push(ImportedName { name, local: Some(local), span: local.span });
        }
        if items.is_empty() || !names.is_empty() {
            self.imports.push(Import { source: &import.source, names, attributes: import.with_clause.as_deref() });
        }
    }

    fn export_from(&mut self, export: &'a ExportFromDeclaration<'a>) {
        let (specifier, mut names) = (export.source.value.as_str(), Vec::new());
        for item in export.specifiers.iter().filter(|item| item.export_kind.is_value()) {
            let name = Some(item.local.name().as_str());
            self.exports.insert(item.exported.name().as_str(), Export::From { specifier, name });
            names.push(ImportedName { name, local: None, span: item.span });
        }
        if !names.is_empty() {
            self.imports.push(Import { source: &export.source, names, attributes: export.with_clause.as_deref() });
        }
    }

    fn export_all(&mut self, export: &'a ExportAllDeclaration<'a>) {
        let specifier = export.source.value.as_str();
        match &export.exported {
            Some(name) => drop(self.exports.insert(name.name().as_str(), Export::From { specifier, name: None })),
            None => self.stars.push(specifier),
        }
        let attributes = export.with_clause.as_deref();
        self.imports.push(Import { source: &export.source, names: Vec::new(), attributes });
    }

    fn export_declared(&mut self, declaration: &'a Declaration<'a>) {
        let names = match declaration {
            Declaration::VariableDeclaration(variables) => {
                variables.declarations.iter().flat_map(|variable| variable.id.get_binding_identifiers()).collect()
            }
            other if other.is_type() => Vec::new(),
            other => Vec::from_iter(other.id()),
        };
        for name in names {
            self.exports.insert(name.name.as_str(), Export::Local(name.name.as_str()));
        }
    }
}
