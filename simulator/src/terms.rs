//! Enums whose variants each have a name and a definition, for reports, legends and the glossary.

macro_rules! terms {
    ($(#[$doc:meta])* $enum:ident { $($variant:ident $name:literal $definition:literal;)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum $enum {
            $(#[doc = $definition] #[serde(rename = $name)] $variant,)*
        }

        impl $enum {
            pub const COUNT: usize = [$($name),*].len();
            pub const ALL: [$enum; Self::COUNT] = [$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                [$($name),*][self as usize]
            }

            pub const fn definition(self) -> &'static str {
                [$($definition),*][self as usize]
            }
        }
    };
}
