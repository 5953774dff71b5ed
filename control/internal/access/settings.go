package access

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/jackc/pgx/v5"

	"pipit/control/internal/plumbing/problem"
)

// WorkspaceSettings are what an admin can change about a workspace. They are stored as their JSON.
type WorkspaceSettings struct {
	RequireSecondFactor bool `json:"require_second_factor" required:"false" doc:"Members must have a passkey or an authenticator app."`
	HealthChecks        bool `json:"health_checks" required:"false" doc:"Check that the links' destinations still answer."`
	KeepRecipients      bool `json:"keep_recipients" required:"false" doc:"List the recipients whose clicks are past --click-retention."`

	ConversionWindowDays int `json:"conversion_window_days,omitempty" minimum:"1" maximum:"3650" doc:"For how long a click is credited with conversions. 90 unless set."`
}

// ConversionWindow returns ConversionWindowDays, or its default.
func (s WorkspaceSettings) ConversionWindow() int { return cmp.Or(s.ConversionWindowDays, 90) }

// WorkspaceEdit is all that an admin can change.
type WorkspaceEdit struct {
	Name string `json:"name" maxLength:"100" doc:"No other workspace has it, in any case."`
	WorkspaceSettings
}

// WorkspaceByID describes a workspace that the actor can reach.
func (s *Service) WorkspaceByID(ctx context.Context, actor Actor, id int64) (Workspace, error) {
	errNone := problem.NotFound("there is no such workspace")
	if id != int64(actor.Workspace) && !actor.Has(Operator) || id != int64(int32(id)) {
		return Workspace{}, errNone
	}
	return s.findWorkspace(ctx, int32(id), errNone)
}

// UpdateWorkspace changes a workspace through edit, while nobody else can.
func (s *Service) UpdateWorkspace(
	ctx context.Context, actor Actor, id int64, edit func(*WorkspaceEdit) error,
) (Workspace, error) {
	w, err := s.WorkspaceByID(ctx, actor, id)
	if err := cmp.Or(actor.Need(Admin), err); err != nil {
		return w, err
	}
	actor.Workspace = w.ID
	err = s.db.Tx(ctx, func(tx pgx.Tx) error {
		const lock = `SELECT name, settings FROM workspaces WHERE id = $1 FOR NO KEY UPDATE`
		if err := tx.QueryRow(ctx, lock, w.ID).Scan(&w.Name, &w.WorkspaceSettings); err != nil {
			return err
		}
		if err := edit(&w.WorkspaceEdit); err != nil {
			return err
		}
		if err := problem.CheckName("name", w.Name); err != nil {
			return err
		}
		if err := problem.CheckRange("conversion_window_days", int64(w.ConversionWindow()), 1, 3650); err != nil {
			return err
		}
		settings, _ := json.Marshal(w.WorkspaceSettings) // plain data
		const update = `UPDATE workspaces SET name = $2, settings = $3 WHERE id = $1`
		if _, err := tx.Exec(ctx, update, w.ID, w.Name, settings); err != nil {
			return nameTaken(err)
		}
		return actor.Record(ctx, tx, "workspace.changed", w.Name, string(settings))
	})
	return w, err
}
