import Lean.Data.Json
import Linen.Control.Monad.Effect.Error
import Linen.Control.Monad.Effect.Trace
import Linen.Control.Reactive

/-! What runs once a build is checked: effect handlers, JSON entry points and the worker's loop. -/

namespace LunDouble
open Lean (Json ToJson FromJson toJson fromJson?)
open Control.Monad.Effect Control.Reactive Data.OpenUnion

structure Log where
  messages : Array String := #[]
  /-- The bytes that may still be traced. -/
  room : Nat

/-- Running a function, given the names of the granted effects. -/
abbrev Run := ReaderT (Array String) (EStateM String Log)

def permit (effect : String) : Run Unit := do
  unless (← read).contains effect do throw s!"organization permission denied: {effect}"

structure Handlers (row : List (Type → Type)) where
  handle {α} : Union row α → Run α

def Handlers.nil : Handlers [] := ⟨nofun⟩

def Handlers.cons {e row} (first : {α : Type} → e α → Run α) (rest : Handlers row) : Handlers (e :: row) :=
  ⟨fun | .here request => first request | .there other => rest.handle other⟩

def Handlers.trace {row} : Handlers row → Handlers (Trace.Trace :: row) :=
  .cons fun (.trace message) => do
    permit "Trace"
    if message.utf8ByteSize > (← get).room then throw "the trace of this request is too large"
    modify fun log => ⟨log.messages.push message, log.room - message.utf8ByteSize⟩

def Handlers.error (ε) [ToString ε] {row} : Handlers row → Handlers (Error.Error ε :: row) :=
  .cons fun (.throw error) => do permit "Error"; throw (toString error)

def Handlers.run {row α} (handlers : Handlers row) : Eff row α → Run α
  | .pure a => pure a
  | .impure request resume => do handlers.run (resume (← handlers.handle request))

def decode (α) [FromJson α] (json : Json) : Run α :=
  match fromJson? json with
  | .ok value => pure value
  | .error reason => throw s!"cannot decode argument {json.compress}: {reason}"

/-- An entry point. The checker composes one for each signature from the pieces below. -/
abbrev Call := List Json → Run Json

def Call.unit {σ : Type 1} (rest : σ → Call) (f : Unit → σ) : Call := rest (f ())

def Call.argument (α : Type) [FromJson α] {σ : Type 1} (rest : σ → Call) (f : α → σ) : Call
  | [] => throw "missing input"
  | json :: args => do rest (f (← decode α json)) args

def Call.result (β : Type) [ToJson β] {row} (handlers : Handlers row) (action : Eff row β) : Call :=
  fun _ => toJson <$> handlers.run action

/-- A producer's step. The continuation is left out at the start, since `null` may be one. -/
def Call.step (β S : Type) [ToJson β] [FromJson β] [ToJson S] [FromJson S] {row} (handlers : Handlers row)
    (f : Nat → Option S → Eff row (List β × S × Option Nat)) : Call := fun args => do
  let now ← decode Nat (args.headD .null)
  let (values, next, wakeAt) ← handlers.run (f now (← args[1]?.mapM (decode S)))
  return Json.mkObj [("values", toJson values), ("continuation", toJson next), ("wakeAt", toJson wakeAt)]

/-- Fails unless every argument is an `α`. -/
def Call.validate (α : Type) [FromJson α] : Call := fun args => do
  for json in args do discard (decode α json)
  return .null

/-- Gives the nodes of a graph. -/
def Call.nodes {α} (graph : G α) : Call := fun _ =>
  pure <| toJson <| (graph #[]).2.map fun
    | ⟨name, none⟩ => Json.mkObj [("input", name)]
    | ⟨name, some args⟩ => Json.mkObj [("function", name), ("args", toJson args)]

def Scope.input (name : String) (α : Type) : G (Observable α) := G.add α ⟨name, none⟩

def application (β : Type) (name : String) (args : List Nat) : G (Observable β) := G.add β ⟨name, some args⟩

structure Request where
  entry : String
  args : List Json
  effects : Array String
  room : Nat
  deriving FromJson

def answer (call : Call) (request : Request) : Json :=
  match call request.args request.effects { room := request.room } with
  | .ok output log => Json.mkObj [("output", output), ("log", toJson log.messages)]
  | .error error log => Json.mkObj [("error", error), ("log", toJson log.messages)]

/-- Print the checker's report, then answer one request a line until the input ends. -/
def serve (report : String) (entries : List (String × Call)) : IO Unit := do
  -- Lean captures a command's standard streams, so the host passes two more.
  let requests ← IO.FS.Handle.mk "/dev/fd/3" .read
  let replies ← IO.FS.Handle.mk "/dev/fd/4" .append
  let send (text : String) := do replies.putStrLn text; replies.flush
  send report
  repeat
    let line ← requests.getLine
    if line.isEmpty then break
    let request : Request ← IO.ofExcept (Json.parse line >>= fromJson?)
    let some call := entries.lookup request.entry | throw (.userError s!"no entry {request.entry}")
    send (answer call request).compress

end LunDouble
