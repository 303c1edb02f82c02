package liaisontest_test

import (
	"fmt"
	"log"
	"time"

	"github.com/lode-agent/lode/policy/liaison/liaisontest"
)

// A real test hands broker.URL and the credentials to the client under test.
// Here, post and envelope stand for that client.
func Example() {
	broker, err := liaisontest.Start(liaisontest.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer broker.Close()
	broker.AddModel("anthropic", says(`{"content": [], "stop_reason": "end_turn"}`))
	credentials := broker.Credentials(liaisontest.Grant{Provider: "anthropic", Cost: 10, Session: "s1"})
	ask := func(payload string) { post(broker, envelope(credentials, "s1", "claude", payload)) }

	ask(`{"messages": []}`)
	ask(`{"messages": [], "stream": true}`)
	broker.Inject(liaisontest.Fault{Status: 429})
	ask(`{"messages": []}`)
	for _, call := range broker.Calls() {
		fmt.Println(call)
	}

	broker.Advance(5 * time.Minute)
	ask(`{"messages": []}`)
	fmt.Println(broker.Calls()[3].Refusal, "after", broker.Charged(), "credits")
	// Output:
	// inference.generate claude: 200
	// inference.generate claude: capability_denied: payload.stream is not an allowed key
	// inference.generate claude: 429
	// expired after 20 credits
}
