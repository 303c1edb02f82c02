package writer

import (
	"encoding/json"

	"github.com/lode-agent/lode/lunclient"
	"github.com/lode-agent/lode/tool/workspace"
)

// Shapes returns values whose types describe what the writer adds to a
// creation, a message, a refresh of credentials and a status. They are for
// httpapi.ToolkitFields, and decode nothing.
func Shapes() (create, message, refresh, status any) {
	return createFields{}, messageFields{}, refreshFields{}, statusFields{}
}

type createFields struct {
	Source         credentialed `json:"source"`
	Model          modelRequest `json:"model,omitzero"`
	Lun            credentialed `json:"lun,omitzero" jsonschema_description:"What lun reads the repository with, in place of the source's credentials."`
	Execution      execution    `json:"execution,omitzero"`
	BuildContracts contracts    `json:"buildContracts,omitzero" jsonschema_description:"Types and wiring that lun.json cannot loosen. They never change."`
	Verify         Verify       `json:"verify,omitzero" jsonschema_description:"What must hold for a publish to land and a run to finish. Only its goals can change."`
	Terms
}

type messageFields struct {
	Model       modelChoice     `json:"model,omitzero" jsonschema_description:"Switches the model, which is not possible during a run. A string may stand for it: provider/name, or a name."`
	Prove       []string        `json:"prove,omitzero" jsonschema_description:"Sets the goals of a Lean session, which is judged strictly from then on. It is not possible during a run."`
	Credentials credentialSlots `json:"credentials,omitzero"`
	Execution   execution       `json:"execution,omitzero" jsonschema_description:"Must fit the current bounds, which it replaces for good."`
}

type refreshFields struct {
	credentialSlots
	Execution execution `json:"execution,omitzero" jsonschema_description:"Must repeat the current bounds."`
}

type credentialSlots struct {
	Repo  credentials `json:"repo,omitzero"`
	Model credentials `json:"model,omitzero"`
	Lun   credentials `json:"lun,omitzero"`
}

type credentialed struct {
	Credentials credentials `json:"credentials,omitzero"`
}

type credentials struct {
	Warrant    map[string]json.RawMessage `json:"warrant"`
	Account    string                     `json:"account"`
	Cost       int                        `json:"cost,omitzero"`
	Operations []operationWarrant         `json:"operations,omitzero"`
}

type operationWarrant struct {
	Operation string                     `json:"operation"`
	Warrant   map[string]json.RawMessage `json:"warrant"`
	Cost      int                        `json:"cost,omitzero"`
}

type modelRequest struct {
	modelChoice
	credentialed
}

type modelChoice struct {
	Provider      string            `json:"provider,omitzero" jsonschema_description:"A name in the catalog, which gives the defaults of api, name and baseUrl."`
	API           string            `json:"api,omitzero"`
	Name          string            `json:"name,omitzero"`
	BaseURL       string            `json:"baseUrl,omitzero"`
	MaxTokens     int               `json:"maxTokens,omitzero"`
	ContextWindow int               `json:"contextWindow,omitzero"`
	Reasoning     string            `json:"reasoning,omitzero"`
	Temperature   float64           `json:"temperature,omitzero"`
	ToolChoice    string            `json:"toolChoice,omitzero" jsonschema_description:"auto, required, none or tool:NAME."`
	Script        []json.RawMessage `json:"script,omitzero" jsonschema_description:"The scripted model's replies: {text, calls: [{name, arguments}]}."`
}

type execution struct {
	Policy     lunclient.Policy            `json:"policy"`
	Binding    lunclient.Binding           `json:"binding"`
	Functions  []string                    `json:"functions"`
	Graphs     []string                    `json:"graphs"`
	Connectors map[string][]warrantedGrant `json:"connectors"`
}

type warrantedGrant struct {
	lunclient.Grant
	Warrants []operationWarrant `json:"warrants,omitzero"`
}

type contracts struct {
	Outputs      map[string]string   `json:"outputs,omitzero"`
	Inputs       map[string]string   `json:"inputs,omitzero"`
	Dependencies map[string][]string `json:"dependencies,omitzero"`
	Graph        **string            `json:"graph,omitzero"` // may be null
}

type bounds struct {
	Execution struct {
		Policy     lunclient.Policy             `json:"policy"`
		Binding    lunclient.Binding            `json:"binding"`
		Connectors map[string][]lunclient.Grant `json:"connectors"`
	} `json:"execution"`
	Functions []string `json:"functions"`
	Graphs    []string `json:"graphs"`
}

type statusFields struct {
	Model             modelRequest    `json:"model"`
	Credentials       map[Slot]bool   `json:"credentials" jsonschema_description:"Which of repo, model, lun and execution are held in memory."`
	CredentialsExpire map[Slot]any    `json:"credentialsExpire" jsonschema_description:"When each slot's first warrant ends, in Unix milliseconds, or null."`
	Execution         *bounds         `json:"execution"`
	BuildContracts    contracts       `json:"buildContracts"`
	LastBuild         *string         `json:"lastBuild" jsonschema_description:"The last lun build that ended, ready or failed."`
	Verification      *Verification   `json:"verification"`
	Prove             []string        `json:"prove,omitzero" jsonschema_description:"The goals."`
	Ledger            *shownLedger    `json:"ledger,omitzero" jsonschema_description:"What the session's work proved, changed and assumed, as last judged."`
	Publication       *Publication    `json:"publication,omitzero" jsonschema_description:"Where the session's latest commit went."`
	Jobs              []workspace.Job `json:"jobs,omitzero" jsonschema_description:"The commands that run in the background, and the latest that have ended."`
}
