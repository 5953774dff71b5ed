package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/term"

	"pipit/control/internal/backup"
	"pipit/control/internal/cli/home"
	"pipit/control/internal/postgres"
	"pipit/shared/cli"
)

// installation is where a backup comes from, or goes to.
type installation struct {
	DataDir     string `placeholder:"DIR" help:"The directory of 'pipit up'. Its usual one unless set."`
	DatabaseURL string `placeholder:"URL" help:"Postgres, as pipit serve has it, in place of --data-dir."`
}

func (i *installation) Validate() error {
	if i.DataDir != "" && i.DatabaseURL != "" {
		return errors.New("give --data-dir or --database-url, not both; either may come from its PIPIT_ variable")
	}
	return nil
}

func (i *installation) dir() string { return cmp.Or(i.DataDir, home.Default()) }

func (i *installation) withDatabase(ctx context.Context, use func(*postgres.DB) error) error {
	db, err := postgres.Open(ctx, i.DatabaseURL, 2)
	if err == nil {
		defer db.Close()
		err = db.Ping(ctx)
	}
	if err != nil {
		return fmt.Errorf("--database-url: %w", err)
	}
	return use(db)
}

type backupCommand struct {
	File string `arg:"" help:"The file to write, or - for standard output. An earlier backup there is replaced."`
	installation
	WithSecrets bool `env:"-" help:"Put the secrets in too, unencrypted. With --database-url they come from the variables of pipit serve."`

	AdminKey              string `hidden:""`
	EdgeToken             string `hidden:""`
	CodeSecret            string `hidden:""`
	EncryptionKey         string `hidden:""`
	PreviousEncryptionKey string `hidden:""`
}

func (*backupCommand) Help() string {
	return `Pipit goes on serving meanwhile. It needs Postgres's pg_dump. Clicks that are in ClickHouse are not in the file.

Examples:

  pipit backup pipit.backup --with-secrets
  pipit backup pipit.backup --database-url postgres://pipit@db/pipit`
}

func (c *backupCommand) Run(ctx context.Context) error {
	if c.DatabaseURL == "" {
		return home.WithDatabase(ctx, c.dir(), func(db *postgres.DB, state *home.State) error {
			return c.save(ctx, db, state.Secrets)
		})
	}
	err := cmp.Or(cli.CheckSecret("PIPIT_ADMIN_KEY", c.AdminKey), cli.CheckSecret("PIPIT_EDGE_TOKEN", c.EdgeToken),
		cli.CheckSecret("PIPIT_CODE_SECRET", c.CodeSecret))
	if c.WithSecrets && err != nil {
		return errors.New("--with-secrets: set PIPIT_ADMIN_KEY, PIPIT_EDGE_TOKEN, PIPIT_CODE_SECRET and " +
			"PIPIT_ENCRYPTION_KEY as pipit serve has them, or their _FILE variables")
	}
	secrets := backup.Secrets{AdminKey: c.AdminKey, EdgeToken: c.EdgeToken, CodeSecret: c.CodeSecret,
		EncryptionKey: c.EncryptionKey, PreviousEncryptionKey: c.PreviousEncryptionKey}
	return c.withDatabase(ctx, func(db *postgres.DB) error { return c.save(ctx, db, secrets) })
}

func (c *backupCommand) save(ctx context.Context, db *postgres.DB, secrets backup.Secrets) error {
	included, note := &secrets, "with the secrets: whoever reads it can act as the operator"
	if !c.WithSecrets {
		included, note = nil, "without the secrets; --with-secrets adds them"
	}
	if c.File == "-" {
		if term.IsTerminal(int(os.Stdout.Fd())) {
			return errors.New("standard output is a terminal; name a file, or add a pipe")
		}
		return backup.Write(ctx, db, included, os.Stdout)
	}
	if err := backup.Save(ctx, db, included, c.File); err != nil {
		return err
	}
	_, err := fmt.Printf("Saved %s, %s.\n", c.File, note)
	return err
}

type restoreCommand struct {
	File string `arg:"" help:"A file of 'pipit backup'."`
	installation
	WithSecrets bool `env:"-" help:"Refuse a backup that has no secrets. With --database-url, print them as variables for pipit serve."`
}

func (*restoreCommand) Help() string {
	return `The directory or the database must be empty. A damaged file changes nothing. It needs Postgres's pg_restore.

Examples:

  pipit restore pipit.backup --data-dir /var/lib/pipit
  pipit restore pipit.backup --database-url postgres://pipit@db/pipit`
}

func (c *restoreCommand) Run(ctx context.Context) error {
	file, err := backup.Open(c.File)
	if err != nil {
		return err
	}
	defer file.Close()
	if c.WithSecrets && file.Secrets == nil {
		return fmt.Errorf("--with-secrets: %s was made without them", c.File)
	}
	if c.DatabaseURL == "" {
		err = home.Restore(ctx, c.dir(), file)
	} else {
		err = c.withDatabase(ctx, func(db *postgres.DB) error { return file.Restore(ctx, db) })
	}
	if err != nil {
		return err
	}
	fmt.Printf("Restored the backup of %s, and started a new epoch. What happened after it is undone.\n\n",
		file.TakenAt.Format(time.RFC3339))
	c.explainSecrets(file.Secrets)
	return nil
}

const lostWithoutEncryptionKey = `
  encryption key  certificates will be ordered again; members with an authenticator app need a recovery code;
                  webhooks wait until their secrets are rotated`

const lostWithoutSecrets = `
  admin key       the old one stops working; other API keys, members and passwords work
  edge token      edges on other machines need the new one
  code secret     every link works; returning visitors count as new, once` + lostWithoutEncryptionKey + "\n"

func (c *restoreCommand) explainSecrets(secrets *backup.Secrets) {
	switch up := c.DatabaseURL == ""; {
	case secrets == nil && up:
		fmt.Print("The backup has no secrets, so they are new:\n", lostWithoutSecrets)
	case secrets == nil:
		fmt.Print("The backup has no secrets. Give pipit serve the old ones. With new ones:\n", lostWithoutSecrets)
	case up && secrets.EncryptionKey == "":
		fmt.Print("The backup has no encryption key. If the installation had one, give it as --encryption-key. ",
			"Without it:", lostWithoutEncryptionKey, "\nThe other secrets are back too.\n")
	case up:
		fmt.Println("The secrets are back too.")
	case !c.WithSecrets:
		fmt.Printf("pipit serve needs the secrets, which are on the second line of %s.\n", c.File)
	default:
		fmt.Printf("PIPIT_ADMIN_KEY=%s\nPIPIT_EDGE_TOKEN=%s\nPIPIT_CODE_SECRET=%s\n",
			secrets.AdminKey, secrets.EdgeToken, secrets.CodeSecret)
		fmt.Printf("PIPIT_ENCRYPTION_KEY=%s\nPIPIT_PREVIOUS_ENCRYPTION_KEY=%s\n",
			secrets.EncryptionKey, secrets.PreviousEncryptionKey)
	}
}
