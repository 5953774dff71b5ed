package main

import (
	"bytes"
	"context"
	"net/http"
)

type logoCommand struct {
	remote
	Set    setLogo    `cmd:"" help:"Keep a PNG or JPEG file as the logo." example:"logo set acme.png"`
	Get    getLogo    `cmd:"" help:"Save the logo as a PNG." example:"logo get -o logo.png"`
	Delete deleteLogo `cmd:"" help:"Remove the logo." example:"logo delete"`
}

type setLogo struct {
	File string `arg:"" help:"Up to 512 KiB and 2,048 pixels each way. - is standard input."`
}

func (c *setLogo) Run(ctx context.Context, s *session) error {
	file, err := readSmall(c.File)
	if err != nil {
		return err
	}
	answer, err := s.send(ctx, at("logo").put(), http.DetectContentType(file), bytes.NewReader(file))
	if err != nil {
		return err
	}
	defer answer.Close()
	return present(s, map[string]string{"logo": c.File}, saying[map[string]string]("the logo is set"))
}

type getLogo struct {
	Output string `short:"o" required:"" placeholder:"FILE" help:"The file to write. - is standard output."`
}

func (c *getLogo) Run(ctx context.Context, s *session) error {
	if _, err := outputFormat("--output", c.Output, "png"); err != nil {
		return err
	}
	return download(ctx, s, at("logo"), c.Output)
}

type deleteLogo struct{}

func (*deleteLogo) Run(ctx context.Context, s *session) error {
	return remove(ctx, s, at("logo"), "deleted", "logo")
}
