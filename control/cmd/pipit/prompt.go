package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"
)

func onTerminal() bool { return term.IsTerminal(int(os.Stdin.Fd())) }

// prompt reads a line from the terminal. Ctrl-C ends the wait, and leaves the terminal as it was.
func prompt(ctx context.Context, question string, secret bool) (string, error) {
	terminal := int(os.Stdin.Fd())
	state, err := term.GetState(terminal)
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(terminal, state) }()
	fmt.Fprint(os.Stderr, question)
	answer := make(chan []byte, 1)
	go func() {
		// A read that fails gives no answer, which every caller refuses.
		var typed []byte
		if secret {
			typed, _ = term.ReadPassword(terminal)
			fmt.Fprintln(os.Stderr)
		} else {
			typed, _, _ = bufio.NewReader(os.Stdin).ReadLine()
		}
		answer <- typed
	}()
	select {
	case typed := <-answer:
		return string(typed), nil
	case <-ctx.Done():
		return "", errors.New("interrupted")
	}
}

// agrees asks a question to which only a yes is a yes.
func agrees(ctx context.Context, question string) (bool, error) {
	answer, err := prompt(ctx, question+" [y/N] ", false)
	return strings.HasPrefix(strings.ToLower(answer), "y"), err
}

// readPassword reads a file's one line. A terminal is asked without an echo.
func readPassword(ctx context.Context, path string) (password string, err error) {
	if path == "-" && onTerminal() {
		password, err = prompt(ctx, "Password: ", true)
	} else {
		var content []byte
		content, err = readSmall(path)
		password = strings.TrimRight(string(content), "\r\n")
	}
	if err == nil && password == "" {
		err = errors.New("the password is empty")
	}
	return password, err
}
