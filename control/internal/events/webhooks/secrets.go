package webhooks

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/access"
	"pipit/control/internal/links"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
)

// secretBytes is the length of a secret. A stored one that is longer is sealed.
const secretBytes = 32

func secretPlace(workspace int32) string { return fmt.Sprint("webhook of workspace ", workspace) }

// newSecret returns a secret as its owner sees it, and as it is stored.
func (s *Service) newSecret(ctx context.Context, workspace int32) (shown string, stored []byte, err error) {
	stored = make([]byte, secretBytes)
	_, _ = rand.Read(stored) // it never fails
	shown = "whsec_" + base64.StdEncoding.EncodeToString(stored)
	sealing, err := s.sealing(ctx)
	if sealing {
		stored = s.Keys.Seal(secretPlace(workspace), stored)
	}
	return shown, stored, err
}

// sealing is false while an instance may run that would sign with the sealed bytes.
func (s *Service) sealing(ctx context.Context) (bool, error) {
	if s.Keys == nil {
		return false, nil
	}
	return s.db.Migrated(ctx, links.CompactMigration)
}

func (s *Service) openSecret(workspace int32, stored []byte) ([]byte, error) {
	if len(stored) == secretBytes {
		return stored, nil
	}
	secret, err := s.Keys.Read(secretPlace(workspace), stored)
	if err != nil {
		return nil, fmt.Errorf("its secret cannot be read, and should be rotated: %w", err)
	}
	return secret, nil
}

// TendSecrets drops the secrets whose overlap has ended, and brings the others under the present encryption key.
func (s *Service) TendSecrets(ctx context.Context) error {
	_, err := s.db.Exec(ctx,
		`UPDATE webhooks SET previous_secret = NULL, previous_until = NULL WHERE previous_until < now()`)
	sealing, sealingErr := s.sealing(ctx)
	if err := cmp.Or(err, sealingErr); err != nil || !sealing {
		return err
	}
	for _, column := range []string{"secret", "previous_secret"} {
		if err := s.reseal(ctx, column); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) reseal(ctx context.Context, column string) error {
	var (
		batch     pgx.Batch
		id        int64
		workspace int32
		stored    []byte
	)
	rows, _ := s.db.Query(ctx, `SELECT id, workspace_id, `+column+` FROM webhooks WHERE `+column+` IS NOT NULL`)
	_, err := pgx.ForEachRow(rows, []any{&id, &workspace, &stored}, func() error {
		sealed := s.Keys.Seal(secretPlace(workspace), stored)
		if len(stored) != secretBytes {
			sealed = s.Keys.Reseal(secretPlace(workspace), stored)
		}
		if sealed != nil {
			batch.Queue(`UPDATE webhooks SET `+column+` = $3 WHERE id = $1 AND `+column+` = $2`, id, stored, sealed)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return s.db.SendBatch(ctx, &batch).Close()
}

// Rotation asks for a new secret.
type Rotation struct {
	OverlapHours *int64 `json:"overlap_hours,omitempty" minimum:"0" maximum:"720" doc:"For how long messages are signed with the old secret too. 24 unless set."`
}

// Rotate gives a webhook a new secret. An overlap that is still running ends.
func (s *Service) Rotate(ctx context.Context, actor access.Actor, id int64, r Rotation) (hook Webhook, err error) {
	hours := *cmp.Or(r.OverlapHours, new(int64(24)))
	if err := cmp.Or(actor.Need(access.Admin), problem.CheckRange("overlap_hours", hours, 0, 720)); err != nil {
		return hook, err
	}
	shown, stored, err := s.newSecret(ctx, actor.Workspace)
	if err != nil {
		return hook, err
	}
	err = s.db.Tx(ctx, func(tx pgx.Tx) error {
		hook, err = postgres.Row[Webhook](ctx, tx, errNoWebhook, `
			UPDATE webhooks w SET secret = $3, previous_secret = secret, previous_until = now() + $4::interval
			WHERE id = $1 AND workspace_id = $2 RETURNING `+webhookColumns,
			id, actor.Workspace, stored, time.Duration(hours)*time.Hour)
		if err != nil {
			return err
		}
		return actor.Record(ctx, tx, "webhook.rotated", auditName(id), fmt.Sprintf("an overlap of %d h", hours))
	})
	hook.Secret = shown
	return hook, err
}
