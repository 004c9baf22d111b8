//! The two macros with which a part declares its settings.

/// Declares a struct of settings under a key prefix. Each field has a doc comment, which users
/// see, a default as they would write it, and optionally a range. One that ends in
/// `if "key" is "a" | "b"` is read only then, and otherwise keeps its default.
///
/// ```
/// cipherline_base::section! {
///     /// A toy cache.
///     pub struct Toy in "toy" {
///         /// Lines in a set.
///         ways: u32 = "8", "1" ..= "64";
///     }
/// }
/// assert_eq!(Toy::default().ways, 8);
/// ```
#[macro_export]
macro_rules! section {
    (
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident in $prefix:literal {$(
            $(#[doc = $doc:literal])+
            $field:ident: $type:ty = $default:literal $(, $least:literal ..= $most:literal)?
                $(, if $switch:literal is $($position:literal)|+)?;
        )*}
    ) => {
        $(#[$attribute])*
        #[derive(Debug, Clone, PartialEq)]
        $visibility struct $name {
            $($(#[doc = $doc])+ pub $field: $type,)*
        }

        impl $crate::settings::Section for $name {
            const DECLARATIONS: &'static [$crate::settings::Declaration] = &[$(
                $crate::settings::Declaration {
                    key: concat!($prefix, ".", stringify!($field)),
                    default: $default,
                    doc: &[$($doc),+],
                    choices: <$type as $crate::settings::Setting>::CHOICES,
                    check: |text| {
                        let value = <$type as $crate::settings::Setting>::parse(text)?;
                        $($crate::settings::Setting::require_within(&value, text, $least, $most)?;)?
                        Ok($crate::settings::Setting::to_json(&value))
                    },
                },
            )*];

            fn read(settings: &$crate::settings::Settings) -> Self {
                Self {$(
                    $field: $crate::settings::Setting::parse(
                        Some(concat!($prefix, ".", stringify!($field)))
                            $(.filter(|_| $(settings.is($switch, $position))||+))?
                            .and_then(|key| settings.text(key))
                            .unwrap_or($default),
                    )
                    .expect("held values were checked"),
                )*}
            }
        }

        impl Default for $name {
            fn default() -> Self {
                $crate::settings::Settings::default().section()
            }
        }
    };
}

/// Declares an enum that users choose by name.
#[macro_export]
macro_rules! choice {
    (
        $(#[$attribute:meta])*
        $visibility:vis enum $name:ident {
            $($(#[$variant_attribute:meta])* $variant:ident = $text:literal,)+
        }
    ) => {
        $(#[$attribute])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
        $visibility enum $name {
            $($(#[$variant_attribute])* $variant,)+
        }

        impl $name {
            /// Every choice, in order.
            #[allow(dead_code)]
            pub const ALL: &'static [Self] = &[$(Self::$variant),+];

            /// The name that users write.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)+
                }
            }
        }

        impl $crate::settings::Setting for $name {
            const CHOICES: &'static [&'static str] = &[$($text),+];

            fn parse(text: &str) -> ::std::result::Result<Self, String> {
                let found = Self::ALL.iter().find(|choice| choice.name().eq_ignore_ascii_case(text));
                found.copied().ok_or_else(|| {
                    let nearest = $crate::unknown_name("value", text, Self::CHOICES.iter().copied());
                    format!("{nearest} (the choices are {})", Self::CHOICES.join(", "))
                })
            }

            fn to_json(&self) -> $crate::settings::Json {
                self.name().into()
            }
        }
    };
}
