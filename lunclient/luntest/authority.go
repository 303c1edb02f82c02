package luntest

import (
	"cmp"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

var (
	anyText          = newGrammar("a string", maxBody, `.*`)
	idGrammar        = newGrammar("an identifier", 128, `[\w-]+`)
	accountGrammar   = newGrammar("{user}/{connection}", 257, `[\w-]+/[\w-]+`)
	digitsGrammar    = newGrammar("a string of digits", maxBody, `[0-9]+`)
	tagGrammar       = newGrammar("a hexadecimal string", maxBody, `([0-9a-fA-F]{2})+`)
	operationGrammar = newGrammar("an operation", 64, `[\w.-]+`)
	componentGrammar = newGrammar("a resource component", 255, `[^/\\%\x00-\x1f\x7f]+`)
	effectGrammar    = newGrammar("an effect's name", 64, `Trace|Error|HTTP|FileSystem|Connector|PostgreSQL|SecretStore|ObjectStore`)
)

// warrant is what can be read from a broker's warrant without the broker's key.
type warrant struct {
	org, provider, action, resource string
	expires                         uint64
}

func readWarrant(v value) warrant {
	v.key("id").text(anyText)
	v.key("tag").text(tagGrammar)
	w := warrant{org: v.key("orgId").text(anyText), expires: math.MaxUint64}
	for _, caveat := range v.key("caveats").items() {
		switch caveat.key("kind").text(anyText) {
		case "capability":
			w.provider = cmp.Or(w.provider, caveat.key("provider").text(anyText))
			w.action = cmp.Or(w.action, caveat.key("action").text(anyText))
		case "resource":
			w.resource = cmp.Or(w.resource, caveat.key("value").text(anyText))
		case "expiresAt":
			at, err := strconv.ParseUint(caveat.key("value").text(digitsGrammar), 10, 64)
			caveat.key("value").must(err == nil, "be below 2^64")
			w.expires = min(w.expires, at)
		case "budget":
			caveat.key("value").text(digitsGrammar)
		case "runId":
			caveat.key("value").text(anyText)
		default:
			caveat.key("kind").must(false, "be a known kind of caveat")
		}
	}
	return w
}

// readAccount checks that an account is on the given connection.
func readAccount(v value, connection string) {
	v.must(strings.HasSuffix(v.text(accountGrammar), "/"+connection), "name the connection %q", connection)
}

// readCredentials returns the warrant with which to fetch url, or nil if there is none.
func readCredentials(v value, url string) *warrant {
	if !v.given() {
		return nil
	}
	host, _ := splitURL(url)
	v.must(host == "github.com" || host == "gitlab.com", "be for github.com or gitlab.com")
	w := readWarrant(v.key("warrant"))
	v.key("warrant").must(w.provider+".com" == host, "be for the provider of %s", host)
	readAccount(v.key("account"), w.resource)
	return &w
}

// readAuthority checks a call's policy, binding and connectors, and returns the granted effects.
func readAuthority(body value) []string {
	effects := []string{}
	policy, binding, connectors := body.key("policy"), body.key("binding"), body.key("connectors")
	if policy.present {
		effects = policy.key("effects").texts(effectGrammar)
		policy.key("domains").texts(anyText)
	}
	if policy.present || binding.present {
		binding.key("org_id").text(idGrammar)
		binding.key("user_id").text(idGrammar)
	}
	if connectors.present {
		for _, grants := range connectors.members() {
			for _, grant := range grants.items() {
				checkGrant(grant)
			}
		}
	}
	return effects
}

func checkGrant(v value) {
	v.only("provider", "connection", "account", "bucket", "organization", "connectionPermissions", "cell", "warrantPermissions", "warrants")
	provider, connection := v.key("provider").text(idGrammar), v.key("connection").text(idGrammar)
	readAccount(v.key("account"), connection)
	if bucket := v.key("bucket"); bucket.given() {
		checkComponent(bucket)
	}
	for _, ceiling := range []value{
		v.key("organization"), v.key("connectionPermissions"), v.key("cell"),
		v.key("warrantPermissions").or(v.key("cell").tree),
	} {
		checkCapability(ceiling, provider, connection)
	}
	var operations []string
	for _, item := range v.key("warrants").or([]any{}).items() {
		item.only("operation", "cost", "warrant")
		item.key("cost").natural()
		operation, w := item.key("operation").text(operationGrammar), readWarrant(item.key("warrant"))
		item.key("operation").must(!slices.Contains(operations, operation), "be unique")
		item.key("warrant").must(w.provider == provider && w.resource == connection && w.action == operation,
			"be for %s on %s/%s", operation, provider, connection)
		operations = append(operations, operation)
	}
}

func checkCapability(v value, provider, connection string) {
	v.only("provider", "connection", "maxRequestBytes", "maxResponseBytes", "scopes")
	v.must(v.key("provider").text(idGrammar) == provider && v.key("connection").text(idGrammar) == connection,
		"have the grant's provider and connection")
	for _, limit := range []value{v.key("maxRequestBytes"), v.key("maxResponseBytes")} {
		n := limit.natural()
		limit.must(n.Sign() > 0 && n.Cmp(big.NewInt(64<<20)) <= 0, "be between 1 and %d", 64<<20)
	}
	scopes := v.key("scopes").items()
	v.key("scopes").must(len(scopes) <= 128, "have at most 128 entries")
	for _, scope := range scopes {
		scope.only("operation", "root", "descendants")
		scope.key("operation").text(operationGrammar)
		scope.key("descendants").boolean()
		root := scope.key("root").items()
		scope.key("root").must(len(root) <= 32, "have at most 32 components")
		for _, component := range root {
			checkComponent(component)
		}
	}
}

func checkComponent(v value) {
	s := v.text(componentGrammar)
	v.must(len(s) <= 255 && !dotSegment.MatchString(s), "have at most 255 bytes, and not be . or ..")
}
