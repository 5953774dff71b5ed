package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"pipit/control/internal/cli/display"
	"pipit/control/internal/transfer"
)

// messageFlags are those of bulk that ask for a message in each row.
type messageFlags struct {
	Message       string `placeholder:"TEXT" help:"Add each row's message and its SMS segments, as in 'Hi {name}: {link}'."`
	OmitScheme    bool   `help:"Write the message's link without https://."`
	MessageColumn string `placeholder:"NAME" help:"The name of the column of messages. message unless set."`
	CountOnly     bool   `help:"Count the segments, and make nothing."`
	Yes           bool   `short:"y" help:"Do not ask after a warning about the messages."`
}

func (f messageFlags) message() transfer.Message {
	return transfer.Message{Template: f.Message, OmitScheme: f.OmitScheme, Column: f.MessageColumn}
}

// warn says what the messages will cost, and reports whether to go on. It asks if there is someone to answer.
func (f messageFlags) warn(ctx context.Context, forecast *transfer.MessageSummary) bool {
	if f.CountOnly || !forecast.Warns() {
		return !f.CountOnly
	}
	fmt.Fprintln(os.Stderr, "Warning, before any link is made:")
	printMessages(os.Stderr, forecast)
	if f.Yes || !onTerminal() {
		return true
	}
	yes, _ := agrees(ctx, "Make the links anyway?") // an interruption is no yes
	return yes
}

// reportHeld ends a run that has made nothing.
func (c *bulkCommand) reportHeld(summary transfer.BulkSummary) error {
	switch {
	case !c.CountOnly:
		return errors.New("nothing was made")
	case c.JSON:
		return printSummary(os.Stdout, summary)
	}
	fmt.Printf("The first message, with x for its code: %s\n", display.Text(summary.Messages.Sample))
	printMessages(os.Stdout, summary.Messages)
	return nil
}

func printMessages(out io.Writer, messages *transfer.MessageSummary) {
	for _, sentence := range messages.Sentences() {
		fmt.Fprintln(out, display.Text(sentence))
	}
	for _, findings := range []transfer.Findings{messages.Long, messages.Blank, messages.Unwritten} {
		const few = 5
		findings.First = findings.First[:min(len(findings.First), few)]
		printFindings(out, findings)
	}
}
