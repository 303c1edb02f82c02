package bedrock_test

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"

	"github.com/aws/smithy-go/eventstream"

	"github.com/lode-agent/lode/provider/internal/wiretest"
)

const secretKey, sessionToken = "/secret-key", "session-token"

// double is bedrock-runtime in us-east-1, and STS.
type double struct {
	answers []http.HandlerFunc // to the first calls; the others get the fixture
	login   http.HandlerFunc   // replaces the usual answer of STS

	mu     sync.Mutex
	logins int
	calls  []call
}

type call struct{ url, body string }

func (d *double) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if r.FormValue("Action") == "AssumeRoleWithWebIdentity" {
		if d.logins++; d.login != nil {
			d.login(w, r)
			return
		}
		fmt.Fprintf(w, `<AssumeRoleWithWebIdentityResponse><AssumeRoleWithWebIdentityResult><Credentials>
			<AccessKeyId>AKID</AccessKeyId><SecretAccessKey>%s</SecretAccessKey><SessionToken>%s</SessionToken>
			<Expiration>2999-01-01T00:00:00Z</Expiration></Credentials></AssumeRoleWithWebIdentityResult>
			</AssumeRoleWithWebIdentityResponse>`, secretKey, sessionToken)
		return
	}
	body, _ := io.ReadAll(r.Body)
	d.calls = append(d.calls, call{r.Host + r.RequestURI, string(body)})
	var members map[string]json.RawMessage
	_ = json.Unmarshal(body, &members)
	switch canonical, signed := verify(r, body); {
	case !signed && r.Header.Get("Authorization") != "Bearer the-key" || r.Header.Get("X-Api-Key") != "":
		refuse(403, "The request signature does not match. The Canonical String should have been "+canonical)(w, r)
	case members["model"] != nil || members["stream"] != nil || members["max_tokens"] == nil ||
		string(members["anthropic_version"]) != `"bedrock-2023-05-31"`:
		refuse(400, "Malformed input request")(w, r)
	case len(d.calls) <= len(d.answers):
		d.answers[len(d.calls)-1](w, r)
	default:
		stream(chunks()...)(w, r)
	}
}

var authorization = regexp.MustCompile(`^AWS4-HMAC-SHA256 Credential=AKID/(\d{8}/us-east-1/bedrock/aws4_request), SignedHeaders=(\S*host;x-amz-date\S*), Signature=(\w+)$`)

// verify recomputes Signature Version 4 without the SDK.
func verify(r *http.Request, body []byte) (canonical string, ok bool) {
	match := authorization.FindStringSubmatch(r.Header.Get("Authorization"))
	if match == nil {
		return "", false
	}
	scope, signed, signature := match[1], match[2], match[3]
	r.Header.Set("Host", r.Host)
	var headers strings.Builder
	for name := range strings.SplitSeq(signed, ";") {
		fmt.Fprintf(&headers, "%s:%s\n", name, r.Header.Get(name))
	}
	path := strings.NewReplacer("%", "%25", ":", "%3A").Replace(r.RequestURI) // escaped a second time
	canonical = fmt.Sprintf("POST\n%s\n\n%s\n%s\n%x", path, &headers, signed, sha256.Sum256(body))
	toSign := fmt.Sprintf("AWS4-HMAC-SHA256\n%s\n%s\n%x", r.Header.Get("X-Amz-Date"), scope, sha256.Sum256([]byte(canonical)))
	key := []byte("AWS4" + secretKey)
	for _, part := range append(strings.Split(scope, "/"), toSign) {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(part))
		key = mac.Sum(nil)
	}
	return canonical, fmt.Sprintf("%x", key) == signature
}

func refuse(status int, message string) http.HandlerFunc {
	return wiretest.Answer(status, fmt.Sprintf(`{"message":%q}`, message))
}

func stream(frames ...string) http.HandlerFunc {
	return wiretest.Answer(200, strings.Join(frames, ""), "Content-Type", "application/vnd.amazon.eventstream")
}

// frame takes headers as names and values.
func frame(payload string, headers ...string) string {
	message := eventstream.Message{Payload: []byte(payload)}
	for i := 0; i < len(headers); i += 2 {
		message.Headers.Set(headers[i], eventstream.StringValue(headers[i+1]))
	}
	var data bytes.Buffer
	if err := eventstream.NewEncoder().Encode(&data, message); err != nil {
		panic(err)
	}
	return data.String()
}

func exception(kind, message string) string {
	return frame(fmt.Sprintf(`{"message":%q}`, message), ":message-type", "exception", ":exception-type", kind)
}

// chunks returns the fixture's events, each with a line break that JSON allows, after one of a future kind.
func chunks() []string {
	frames := []string{frame("?", ":message-type", "event", ":event-type", "future")}
	for line := range strings.Lines(wiretest.Fixture("anthropic.sse")) {
		if event, ok := strings.CutPrefix(line, "data: {"); ok {
			encoded, _ := json.Marshal([]byte("{\n" + event))
			frames = append(frames, frame(`{"bytes":`+string(encoded)+`,"p":"abc"}`, ":message-type", "event", ":event-type", "chunk"))
		}
	}
	return frames
}
