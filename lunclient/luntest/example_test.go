package luntest_test

import (
	"fmt"
	"log"
	"net/http"

	"github.com/lode-agent/lode/lunclient/luntest"
)

func ExampleServer_Inject() {
	server, err := luntest.Start(luntest.Options{WithoutLean: true})
	if err != nil {
		log.Fatal(err)
	}
	defer server.Close()

	server.Inject(luntest.Fault{Route: luntest.Health, Status: http.StatusBadGateway})
	for range 2 {
		resp, err := http.Get(server.URL + "/_health")
		if err != nil {
			log.Print(err)
			return
		}
		resp.Body.Close()
		fmt.Println(resp.Status)
	}
	fmt.Println(len(server.Requests()), "requests")
	// Output:
	// 502 Bad Gateway
	// 200 OK
	// 2 requests
}
