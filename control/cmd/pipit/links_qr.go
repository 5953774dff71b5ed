package main

import (
	"context"
	"errors"
	"os"
	"strconv"

	"golang.org/x/term"
)

type drawQR struct {
	linkRef
	Output     string `short:"o" default:"-" placeholder:"FILE" help:"The file to write. Standard output unless set."`
	Format     string `enum:"svg,png," default:"" placeholder:"FORMAT" help:"svg or png. By the file's name unless set, else svg."`
	Size       int    `default:"512" help:"Width and height in pixels, from 64 to 4096."`
	Margin     int    `default:"4" help:"Blank modules around the code, up to 16."`
	Foreground string `placeholder:"RRGGBB" help:"Black unless set."`
	Background string `placeholder:"RRGGBB" help:"White unless set."`
	Level      string `default:"M" help:"Error correction: L, M, Q or H."`
}

func (c *drawQR) Run(ctx context.Context, s *session) (err error) {
	c.Format, err = outputFormat("--output", c.Output, c.Format, "svg", "png")
	if err != nil {
		return err
	}
	if c.Output == "-" && (s.json || c.Format == "png" && term.IsTerminal(int(os.Stdout.Fd()))) {
		return errors.New("--output: is needed with --json, and for a PNG on a terminal")
	}
	r := c.at("qr").with("format", c.Format, "size", strconv.Itoa(c.Size), "margin", strconv.Itoa(c.Margin),
		"foreground", c.Foreground, "background", c.Background, "level", c.Level)
	return download(ctx, s, r, c.Output)
}
