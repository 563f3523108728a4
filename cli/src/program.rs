//! A program as the user names it: a file, a link, or a file that holds a link.

use crate::files::{include, read_text};
use crate::flags::{Flags, warn_of_idle};
use crate::terminal::{progress, tell, warn};
use anyhow::{Context, Result, bail};
use dilp_engine::c::Includes;
use dilp_engine::compiler::Detail;
use dilp_engine::link::{Link, fragments_in};
use dilp_engine::{Build, Headers, Request};
use std::cell::RefCell;
use std::path::{Path, PathBuf};

/// The endings of files that are searched for a link: plain text, and browsers' shortcuts.
pub const LINK_EXTENSIONS: [&str; 4] = ["txt", "link", "url", "webloc"];

pub struct Program {
    pub request: Request,
    /// What `--stdin` or the link gives, byte for byte.
    pub input: Option<Vec<u8>>,
    /// A link carries its own headers, and reads no file.
    pub is_link: bool,
}

pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    let own = path.extension().unwrap_or_default();
    extensions.iter().any(|one| own.eq_ignore_ascii_case(one))
}

impl Program {
    /// With the flags applied, and a warning for each that does nothing.
    pub fn configured(argument: &Path, flags: &impl Flags) -> Result<Program> {
        let mut program = Program::open(argument)?;
        let given = flags.apply_to(&mut program)?;
        warn_of_idle(&given, &[&program.request]);
        Ok(program)
    }

    pub fn open(argument: &Path) -> Result<Program> {
        let name = argument.to_string_lossy();
        if !argument.exists() && (name.contains("://") || fragments_in(&name).next().is_some()) {
            return Program::linked(&name);
        }
        let source = read_text(argument)?;
        let is_plain_text = has_extension(argument, &["txt"]);
        if has_extension(argument, &LINK_EXTENSIONS)
            && (!is_plain_text || fragments_in(&source).next().is_some())
        {
            return Program::linked(&source).with_context(|| name.into_owned());
        }
        let request = Request {
            name: name.into(),
            source,
            ..Request::default()
        };
        Ok(Program {
            request,
            input: None,
            is_link: false,
        })
    }

    fn linked(text: &str) -> Result<Program> {
        let mut fragments = fragments_in(text);
        let Some(fragment) = fragments.next() else {
            bail!("this is not a link from the page's Share button, which holds `#v1.`");
        };
        if fragments.any(|other| other != fragment) {
            bail!("there are several different links here; keep one");
        }
        let link: Link = Link::decode(fragment)?;
        if let Some(caveat) = link.caveat() {
            warn(caveat);
        }
        let mut request = link.snapshot.request;
        request.options.detail = Detail::Summary;
        Ok(Program {
            input: Some(request.input.clone().into_bytes()),
            request,
            is_link: true,
        })
    }

    /// Builds, and tells the warnings.
    pub fn build(&self) -> Result<Build> {
        progress("compiling");
        let build = dilp_engine::build(&self.request, self)?;
        tell(&build.warnings);
        self.tell_of_doloops(&build, false);
        Ok(build)
    }

    /// The compiler's remarks on the `doloop`s that it has tiled, or on those that it has not.
    pub fn tell_of_doloops(&self, build: &Build, tiled: bool) {
        let svm = build.records.iter().flat_map(|records| &records.svm);
        let loops = svm.flat_map(|svm| &svm.loops);
        for doloop in loops.filter(|doloop| doloop.tiling.is_some() == tiled) {
            let (name, remark) = (&self.request.name, &doloop.remark);
            match doloop.line {
                0 => tell(format_args!("{name}: remark: in a header: {remark}")),
                line => tell(format_args!("{name}:{line}: remark: {remark}")),
            }
        }
    }

    /// The request with its headers inside it, and none of the user's folders named; and whether
    /// it builds.
    pub fn self_contained(self) -> (Request, Result<()>) {
        if self.is_link {
            let built = self.build().map(drop);
            return (self.request, built);
        }
        let mut request = self.request;
        let file = PathBuf::from(&request.name);
        request.name = file.file_name().unwrap_or_default().display().to_string();
        let folders: Vec<(String, String)> = (request.options.c.include_dirs.iter_mut().zip(1..))
            .map(|(folder, number)| {
                let real = std::mem::replace(folder, format!("-I{number}"));
                (format!("{folder}/"), real)
            })
            .collect();
        let headers = RefCell::new(Headers::default());
        let collect = |path: &str| {
            let in_folder = |(alias, real): &(String, String)| {
                Some(Path::new(real).join(path.strip_prefix(alias)?))
            };
            let real = folders.iter().find_map(in_folder);
            let text = include(real.unwrap_or_else(|| file.with_file_name(path)))?;
            headers.borrow_mut().0.insert(path.into(), text.clone());
            Some(text)
        };
        progress("compiling");
        let built = dilp_engine::build(&request, &collect).map(|build| tell(build.warnings));
        request.headers = headers.into_inner();
        (request, built.map_err(Into::into))
    }
}

impl Includes for Program {
    fn read(&self, path: &str) -> Option<String> {
        if self.is_link {
            self.request.headers.read(path)
        } else {
            include(path)
        }
    }
}
