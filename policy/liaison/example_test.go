package liaison_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"time"

	"github.com/lode-agent/lode/policy/liaison"
	"github.com/lode-agent/lode/policy/liaison/liaisontest"
)

func ExampleRoute_Do() {
	broker, err := liaisontest.Start(liaisontest.Options{})
	if err != nil {
		log.Fatal(err)
	}
	var creds liaison.Credentials
	if err := json.Unmarshal(broker.Credentials(liaisontest.Grant{Provider: "github"}), &creds); err != nil {
		log.Fatal(err)
	}
	client, err := liaison.NewClient(broker.URL, liaison.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer broker.Close()
	route := client.Route(func(context.Context) (liaison.Credentials, error) { return creds, nil })

	broker.Advance(time.Hour)
	_, err = route.Do(context.Background(), liaison.Call{
		Operation: liaison.Read,
		Selector:  []string{"acme", "books"},
		Payload:   []byte(`{"view":"branch","ref":"main"}`),
	})
	fmt.Println(creds.Account(), creds)
	fmt.Println(err)
	// Output:
	// user1/github [redacted]
	// the broker refused the call (403 expired): the warrant has expired; send fresh credentials
}
