// Tenants serves two tenants from one engine, each with a key and a tool of
// its own. It needs an Anthropic key for each, in SHOP_API_KEY and BANK_API_KEY.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/anthropic"
)

type tenant struct {
	key  lode.Secret
	tool lode.Tool
}

type stockArgs struct {
	Item string `json:"item"`
}

type balanceArgs struct {
	Account string `json:"account"`
}

var tenants = map[string]tenant{
	"shop": {
		key: lode.NewSecret(os.Getenv("SHOP_API_KEY")),
		tool: lode.NewTool("stock", "Count an item in stock.", func(_ context.Context, in stockArgs) (int, error) {
			return map[string]int{"kettle": 12}[in.Item], nil
		}),
	},
	"bank": {
		key: lode.NewSecret(os.Getenv("BANK_API_KEY")),
		tool: lode.NewTool("balance", "Give an account's balance in euros.", func(_ context.Context, in balanceArgs) (int, error) {
			return map[string]int{"savings": 340}[in.Account], nil
		}),
	},
}

// equip finds the tenant by the session's stored owner, so it works the same
// after a restart, and no key is ever stored.
func equip(_ context.Context, env *lode.Env) (*lode.Kit, error) {
	t := tenants[env.Owner]
	model, err := anthropic.New("claude-sonnet-5-5", anthropic.Options{Key: t.key, BaseURL: os.Getenv("LODE_MODEL_BASE_URL")})
	if err != nil {
		return nil, err
	}
	return &lode.Kit{
		Tools: []lode.Tool{t.tool},
		Model: func(context.Context) (provider.Model, error) { return model, nil },
	}, nil
}

func main() {
	log.SetFlags(0)
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	engine, err := lode.Open(ctx, lode.Config{
		Allow:    lode.Allow("stock", "balance"),
		Toolkits: []lode.Toolkit{{Name: "tenant", Tools: []string{"stock", "balance"}, Open: equip}},
	})
	if err != nil {
		return err
	}
	defer engine.Close()

	shop, bank := engine.Tenant("shop"), engine.Tenant("bank")
	first, err := ask(ctx, shop, "How many of the item kettle are in stock?")
	if err != nil {
		return err
	}
	if _, err := ask(ctx, bank, "What is in the account savings?"); err != nil {
		return err
	}
	_, err = bank.Session(ctx, first.ID())
	fmt.Println("The bank looks for the shop's session:", err)
	return nil
}

func ask(ctx context.Context, tenant *lode.Tenant, question string) (*lode.Session, error) {
	session, err := tenant.Create(ctx, lode.Spec{})
	if err != nil {
		return nil, err
	}
	result, err := session.Run(ctx, question)
	if err == nil {
		fmt.Println(result.Text)
	}
	return session, err
}
