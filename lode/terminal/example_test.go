package terminal_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/terminal"
	"github.com/lode-agent/lode/provider/scripted"
)

func ExamplePrinter_Follow() {
	ctx := context.Background()
	engine, err := lode.Open(ctx, lode.Config{Model: scripted.New(scripted.Say("Hello."))})
	if err != nil {
		log.Fatal(err)
	}
	defer engine.Close()

	session, err := engine.Create(ctx, lode.Spec{Message: "Say hello."})
	if err == nil {
		err = terminal.NewPrinter(os.Stdout, io.Discard, terminal.Progress).Follow(ctx, session, 0)
	}
	if err != nil {
		fmt.Println(err)
	}
	// Output: Hello.
}

func ExampleEscape() {
	fmt.Println(terminal.Escape("∀ n\x1b[2J\rhidden\u009b\u202e\r\nnext"))
	// Output:
	// ∀ n\u001b[2J\u000dhidden\u009b\u202e
	// next
}

func ExamplePrinter_Chat() {
	ctx := context.Background()
	engine, err := lode.Open(ctx, lode.Config{Model: scripted.New(scripted.Say("Hello."))})
	if err != nil {
		log.Fatal(err)
	}
	defer engine.Close()

	session, err := engine.Create(ctx, lode.Spec{})
	if err == nil {
		printer := terminal.NewPrinter(os.Stdout, os.Stderr, terminal.Progress)
		err = printer.Chat(ctx, session, os.Stdin, terminal.ChatOptions{Color: os.Getenv("NO_COLOR") == ""})
	}
	fmt.Println(err) // in a test, the output is a pipe
	// Output: a chat needs a terminal for its input and its output
}
