package azure_test

import (
	"fmt"
	"log"

	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"

	"github.com/lode-agent/lode/provider/azure"
)

func ExampleNew() {
	credential, err := azidentity.NewClientSecretCredential("tenant", "client", "your secret", nil)
	if err != nil {
		log.Fatal(err)
	}
	model, err := azure.New("gpt-5", azure.Options{Endpoint: "https://example.openai.azure.com", Credential: credential})
	if err != nil {
		log.Fatal(err)
	}
	info := model.Info()
	fmt.Println(info.API, info.Name, info.ContextWindow)
	// Output: responses gpt-5 400000
}
