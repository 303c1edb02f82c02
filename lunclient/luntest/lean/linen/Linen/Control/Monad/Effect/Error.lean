import Linen.Control.Monad.Effect

namespace Control.Monad.Effect.Error
open Data.OpenUnion

/-- Failing with a value of type `ε`. -/
inductive Error (ε : Type) : Type → Type
  | throw : ε → Error ε Empty

/-- The first `Error` in `row` carries an `ε`. -/
class HasError (row : List (Type → Type)) (ε : outParam Type) where
  member : Member (Error ε) row

instance {e row ε} [rest : HasError row ε] : HasError (e :: row) ε :=
  letI := rest.member; ⟨inferInstance⟩

instance {row ε} : HasError (Error ε :: row) ε := ⟨inferInstance⟩

/-- Stop with `error`. -/
def throwError {row ε α} [found : HasError row ε] (error : ε) : Eff row α :=
  .impure (found.member.inj (.throw error)) Empty.elim

/-- Turn a failure into a value, which takes `Error` out of the row. -/
def runError {row ε α} : Eff (Error ε :: row) α → Eff row (Except ε α)
  | .pure a => pure (.ok a)
  | .impure (.here (.throw error)) _ => pure (.error error)
  | .impure (.there request) resume => .impure request fun answer => runError (resume answer)

/-- Run `action`, and `handler` if it fails. -/
def catchError {row ε α} [found : HasError row ε] (action : Eff row α) (handler : ε → Eff row α) : Eff row α :=
  match action with
  | .pure a => pure a
  | .impure request resume =>
    match found.member.prj request with
    | some failure => handler (match failure with | .throw error => error)
    | none => .impure request fun answer => catchError (resume answer) handler

end Control.Monad.Effect.Error
