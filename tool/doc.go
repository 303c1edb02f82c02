// Package tool turns Go functions into tools that a model can call.
//
// [New] derives a tool's JSON Schema and its checks from one struct. A [Set]
// holds a session's tools, and is the only way to run one: [Set.Prepare] asks
// the policy and checks the arguments, then [Call.Run] spends that permission.
//
// # Arguments
//
// Three struct tags describe a field:
//
//	Limit int `json:"limit,omitempty" validate:"min=1,max=500" jsonschema_description:"Lines to return."`
//
// A field is required unless its json or validate tag says omitempty or
// omitzero. A required field that is absent or null is refused, but an
// explicit "", 0 or false is accepted. The rule "required" refuses those too,
// except behind a pointer.
//
// The rules are those of [github.com/go-playground/validator/v10]. They apply
// to the fields that the model sent, at any depth: structs in a list need no
// "dive". A validate tag that starts with omitempty also lets an explicit zero
// value through. The rules required, min, max, len, gt, gte, lt, lte, oneof and
// unique also appear in the schema. Keywords in a jsonschema tag appear there
// but are not checked.
//
// Lengths count characters. For a limit in bytes, or any other rule that tags
// cannot say, give the struct a method "Validate() error". It runs once the
// tags are satisfied, and the model reads its error.
//
// Names are case-sensitive. Unknown keys are ignored and null means absent,
// unless the tool is [Tool.Strict]. Blank arguments mean {}. A number, boolean,
// list or object that arrives inside a string is unwrapped; text stays text.
// In a field of type any, numbers are [encoding/json.Number], so no digit is lost.
package tool
