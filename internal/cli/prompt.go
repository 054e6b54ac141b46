package cli

import (
	"bufio"
	"context"
	"errors"
	"os"
	"strings"

	"golang.org/x/term"
)

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// askYesOrNo asks a question on the terminal, and takes anything but yes for no.
func (a *app) askYesOrNo(ctx context.Context, question string) (bool, error) {
	answer, err := a.ask(ctx, question+" [y/N] ", func() string {
		line, _ := bufio.NewReader(a.stdin).ReadString('\n')
		return strings.ToLower(strings.TrimSpace(line))
	})
	return answer == "y" || answer == "yes", err
}

// askSecret asks for one line on the terminal, and does not echo it.
func (a *app) askSecret(ctx context.Context, prompt string) (string, error) {
	return a.ask(ctx, prompt, func() string {
		line, _ := term.ReadPassword(int(a.stdin.Fd()))
		// The line end was not echoed either.
		a.note("")
		return string(line)
	})
}

// askNewSecret asks for a secret twice. An empty one is not asked again.
func (a *app) askNewSecret(ctx context.Context, prompt string) (string, error) {
	secret, err := a.askSecret(ctx, prompt)
	if err != nil || secret == "" {
		return "", err
	}
	again, err := a.askSecret(ctx, "Once more: ")
	if err != nil {
		return "", err
	}
	if again != secret {
		return "", errEntriesDiffer()
	}
	return secret, nil
}

// ask shows a prompt and waits for read, which takes the end of input for an empty answer.
// If ctx ends first, ask puts the terminal back as it was, since read may have turned its echo off.
func (a *app) ask(ctx context.Context, prompt string, read func() string) (string, error) {
	terminal := int(a.stdin.Fd())
	state, err := term.GetState(terminal)
	if err != nil {
		return "", err
	}
	// If the output is closed, there is nobody to tell.
	_, _ = a.stderr.WriteString(prompt)
	answer := make(chan string, 1)
	go func() { answer <- read() }()
	select {
	case line := <-answer:
		return line, nil
	case <-ctx.Done():
		return "", errors.Join(ctx.Err(), term.Restore(terminal, state))
	}
}
