//! The methods of `Option`.

use super::function::{Flow, Function, Value, unsupported};
use super::module::Check;
use kokkos_ir::Type;
use kokkos_ir::syntax::Line;

impl Function<'_> {
    /// The test for `Some`, and the value in it.
    pub(super) fn open_option(&mut self, option: Value) -> Flow<(String, Value)> {
        let option = self.copy("option", &option);
        let (_, value) = option.variant("Some")?.members.remove(0);
        Ok((format!("({}.tag_ == 1)", option.code), value))
    }

    /// An option of type `ty`, whose `value` is evaluated only if `condition` holds.
    pub(super) fn some_if(
        &mut self,
        condition: &str,
        ty: &Type,
        value: impl FnOnce(&mut Self) -> Flow<Value>,
    ) -> Flow<Value> {
        let option = self.copy("option", &Value::new("{}".into(), ty.clone()));
        self.braced(&format!("if ({condition})"), |this| {
            let value = value(this)?;
            let some = this.record(ty, "Some", vec![("0", value)], None)?;
            this.emit(format!("{} = {};", option.code, some.code));
            Ok(())
        })?;
        Ok(option)
    }

    pub(super) fn option_method(
        &mut self,
        name: &str,
        mut arguments: Vec<Value>,
        result: &Type,
        line: Line,
    ) -> Flow<Value> {
        let receiver = arguments.remove(0);
        if name == "then_some" {
            return self.some_if(&receiver.code, result, |_| Ok(arguments.remove(0)));
        }
        let (is_some, value) = self.open_option(receiver.clone())?;
        let code = match name {
            "is_some" => is_some,
            "is_none" => format!("(!{is_some})"),
            "unwrap" => {
                self.fault_if(
                    &format!("!{is_some}"),
                    line,
                    Check::Message("called `Option::unwrap()` on a `None` value"),
                    &[],
                );
                value.code
            }
            "unwrap_or" => {
                format!(
                    "({is_some} ? {} : {})",
                    value.code,
                    self.coerced(arguments.remove(0), result).code
                )
            }
            "or" => format!("({is_some} ? {} : {})", receiver.code, arguments[0].code),
            _ => return unsupported(format!("the method `{name}`")),
        };
        Ok(Value::new(code, result.clone()))
    }
}
