package vertex_test

import (
	"fmt"
	"log"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"github.com/lode-agent/lode/provider/vertex"
)

func ExampleNew() {
	model, err := vertex.New("claude-sonnet-5-5", vertex.Options{
		Project:     "my-project",
		Location:    "global",
		Credentials: &google.Credentials{TokenSource: oauth2.StaticTokenSource(&oauth2.Token{AccessToken: "your token"})},
	})
	if err != nil {
		log.Fatal(err)
	}
	info := model.Info()
	fmt.Println(info.API, info.Name, info.ContextWindow)
	// Output: anthropic claude-sonnet-5-5 1000000
}
