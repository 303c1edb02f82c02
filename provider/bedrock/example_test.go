package bedrock_test

import (
	"fmt"
	"log"

	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/lode-agent/lode/provider/bedrock"
)

func ExampleNew() {
	model, err := bedrock.New("us.anthropic.claude-sonnet-5-5", bedrock.Options{
		Region:      "us-east-1",
		Credentials: credentials.NewStaticCredentialsProvider("your key id", "your secret", ""),
	})
	if err != nil {
		log.Fatal(err)
	}
	info := model.Info()
	fmt.Println(info.API, info.Name, info.ContextWindow)
	// Output: anthropic us.anthropic.claude-sonnet-5-5 1000000
}
