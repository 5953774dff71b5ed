package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"pipit/control/internal/cli/display"
	"pipit/control/internal/transfer"
	"pipit/control/internal/transfer/disk"
	"pipit/control/internal/transfer/peers"
)

type peerFlags struct {
	BitlyURL  string `name:"bitly-url" placeholder:"URL" help:"Read a Bitly account from here: https://api-ssl.bitly.com."`
	BitlyKey  string `placeholder:"KEY" help:"An access token of the Bitly account."`
	ShlinkURL string `name:"shlink-url" placeholder:"URL" help:"Read this Shlink server."`
	ShlinkKey string `placeholder:"KEY" help:"An API key of the Shlink server."`
	KuttURL   string `name:"kutt-url" placeholder:"URL" help:"Read this Kutt server."`
	KuttKey   string `placeholder:"KEY" help:"The API key of the Kutt account."`

	journal *peers.Journal
}

type peer struct {
	name, url, key string
	download       func(context.Context, peers.Account, io.Writer) error
}

// input opens the file, or downloads the account that stands in its place.
func (f *peerFlags) input(ctx context.Context, path string, progress transfer.Progress) (*disk.Input, error) {
	given := slices.DeleteFunc([]peer{
		{"bitly", f.BitlyURL, f.BitlyKey, peers.Bitly},
		{"shlink", f.ShlinkURL, f.ShlinkKey, peers.Shlink},
		{"kutt", f.KuttURL, f.KuttKey, peers.Kutt},
	}, func(p peer) bool { return p.url == "" })
	switch {
	case path != "" && len(given) == 0:
		return disk.OpenInput(path)
	case path != "" || len(given) != 1:
		return nil, errors.New("give either a file or one of --bitly-url, --shlink-url and --kutt-url")
	}
	p := given[0]
	if p.key == "" {
		return nil, fmt.Errorf("--%s-url needs the account's API key in PIPIT_%s_KEY", p.name, strings.ToUpper(p.name))
	}
	account := sha256.Sum256([]byte(p.url + " " + p.key))
	kept := fmt.Sprintf("%s-%x.download", p.name, account[:4])
	journal, resumed, err := peers.OpenJournal(kept)
	if err != nil { // such as in a folder that is read-only
		fmt.Fprintf(os.Stderr, "A failure will mean starting afresh: %v\n", err)
	} else if resumed {
		fmt.Fprintf(os.Stderr, "Going on from %s. Delete it to start afresh.\n", kept)
	}
	defer journal.Close()
	f.journal = journal
	note := func(text string) { fmt.Fprintln(os.Stderr, "Note:", display.Text(text)) }
	return disk.Spool(p.name, func(out io.Writer) error {
		account := peers.Account{URL: p.url, Key: p.key, Journal: journal, Progress: progress, Note: note}
		return p.download(ctx, account, out)
	})
}

// finished drops the download, once the command has no need to go on from it.
func (f *peerFlags) finished() { f.journal.Discard() }
