/-
The request that writes a module's artifacts. It does not compile before 4.32, where Lean lacks `Linter.recordLints`.
-/
import Lean

open Lean Elab Server RequestM

namespace Lode

structure SaveParams where
  textDocument : Lsp.VersionedTextDocumentIdentifier
  olean : System.FilePath
  c : System.FilePath
  /-- Lake's record of the build, but for its outputs. -/
  trace : Json
  deriving FromJson

def remove (file : System.FilePath) : IO Unit := do
  if ← file.pathExists then IO.FS.removeFile file

/-- Names a file by its content, as Lake does. -/
def describe (file : System.FilePath) (extension : String) : IO Json := do
  let digits := Nat.toDigits 16 (mixHash 1723 (hash (← IO.FS.readBinFile (file.withExtension extension)))).toNat
  return s!"{String.ofList (digits.leftpad 16 '0')}.{extension}"

partial def messagesByCommand (tree : Language.SnapshotTree) (command : Option Syntax) : Array (Option Syntax × MessageLog) :=
  #[(command, tree.element.diagnostics.msgLog)] ++ tree.children.flatMap fun child =>
    messagesByCommand child.get (child.stx? <|> command)

/-- Writes what `lean -o -i -c` would. The trace goes first and comes last, so that no half is taken for the whole. -/
def save (p : SaveParams) : RequestM (RequestTask Bool) := do
  let doc ← readDoc
  if p.textDocument.version? != some doc.meta.version then throw .fileChanged
  asTask do
    let tree := Language.toSnapshotTree doc.initSnap
    let snapshots := tree.getAll
    let some final := Language.Lean.waitForFinalCmdState? doc.initSnap | return false
    let env := final.env
    if snapshots.any (·.diagnostics.msgLog.hasErrors) || Compiler.compiler.postponeCompile.get final.scopes.head!.opts then
      return false
    let c ← Compiler.LCNF.emitC env.mainModule |>.toIO' { fileName := doc.meta.uri, fileMap := default } { env }
    let found := findModuleRefs doc.meta.text (snapshots.filterMap (·.infoTree?)) (localVars := false)
    let (references, decls) ← found.toLspModuleRefs
    let ilean : Ilean := { module := env.mainModule, directImports := collectImports ⟨doc.initSnap.stx⟩, references, decls }
    if ← (← read).cancelTk.wasCancelled then throw .requestCancelled

    let trace := p.olean.withExtension "trace"
    remove trace
    for file in p.c :: ["olean", "olean.server", "olean.private", "ilean", "ir", "ir.sig"].map p.olean.withExtension do
      file.parent.forM (IO.FS.createDirAll ·)
      remove file -- it may be a link into a cache
      remove (file.addExtension "hash")
    writeModule (← Linter.recordLints doc.meta.text env (messagesByCommand tree none)) p.olean
    IO.FS.writeFile (p.olean.withExtension "ilean") (toJson ilean).compress
    IO.FS.writeFile p.c c

    let isModule := env.header.isModule
    let parts := if isModule then #["olean", "olean.server", "olean.private"] else #["olean"]
    let mut outputs := [("m", toJson isModule), ("o", .arr (← parts.mapM (describe p.olean ·))),
      ("i", ← describe p.olean "ilean"), ("c", ← describe p.c "c")]
    if isModule then
      outputs := ("r", ← describe p.olean "ir") :: ("rs", ← describe p.olean "ir.sig") :: outputs
    IO.FS.writeFile trace (p.trace.setObjVal! "outputs" (.mkObj outputs)).compress
    return true

initialize
  chainLspRequestHandler "$/lode/save" SaveParams Bool fun p _ => save p

end Lode
