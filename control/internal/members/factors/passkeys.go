package factors

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/url"

	"github.com/go-webauthn/webauthn/protocol"
	"github.com/go-webauthn/webauthn/webauthn"

	"pipit/control/internal/members"
	"pipit/control/internal/plumbing/problem"
	"pipit/control/internal/postgres"
)

// holder is a person with their passkeys, at the dashboard's origin.
type holder struct {
	members.Session
	site        *webauthn.WebAuthn
	credentials []webauthn.Credential
	ids         []int64 // of the credentials' rows
}

func (h *holder) WebAuthnID() []byte                         { return fmt.Append(nil, "member ", h.Member) }
func (h *holder) WebAuthnName() string                       { return h.Email }
func (h *holder) WebAuthnDisplayName() string                { return h.Email }
func (h *holder) WebAuthnCredentials() []webauthn.Credential { return h.credentials }

func (s *Service) holder(ctx context.Context, session members.Session, origin string) (*holder, error) {
	u, err := url.Parse(origin)
	if err != nil || net.ParseIP(u.Hostname()) != nil {
		return nil, problem.Invalid("",
			"passkeys need the dashboard at a host name, with HTTPS unless that is localhost")
	}
	h := &holder{Session: session}
	h.site, err = webauthn.New(&webauthn.Config{
		RPID: u.Hostname(), RPDisplayName: "Pipit", RPOrigins: []string{origin},
	})
	if err != nil {
		return nil, problem.Invalid("", "passkeys do not work at %s: %v", origin, err)
	}
	rows, err := s.secrets(ctx, session.Member, Passkey)
	for _, row := range rows {
		var credential webauthn.Credential
		err = cmp.Or(err, json.Unmarshal(row.Secret, &credential))
		h.credentials, h.ids = append(h.credentials, credential), append(h.ids, row.ID)
	}
	return h, err
}

// BeginPasskey returns the JSON options with which the browser makes a passkey or, if the session owes its second
// factor, uses one.
func (s *Service) BeginPasskey(
	ctx context.Context, session members.Session, origin string,
) (options []byte, err error) {
	if session.Owes != members.Proof {
		err = session.NeedRecent()
	}
	h, siteErr := s.holder(ctx, session, origin)
	if err := cmp.Or(err, siteErr); err != nil {
		return nil, err
	}
	var challenge *webauthn.SessionData
	if session.Owes == members.Proof {
		var assertion *protocol.CredentialAssertion
		assertion, challenge, err = h.site.BeginLogin(h)
		options, _ = json.Marshal(assertion) // plain data
	} else {
		var creation *protocol.CredentialCreation
		known := webauthn.Credentials(h.credentials).CredentialDescriptors()
		creation, challenge, err = h.site.BeginRegistration(h, webauthn.WithExclusions(known))
		options, _ = json.Marshal(creation) // plain data
	}
	if err != nil {
		return nil, refused(err)
	}
	_, err = s.DB.Exec(ctx, `UPDATE sessions SET challenge = $2 WHERE id = $1`, session.ID, challenge)
	return options, err
}

// takeChallenge lets a challenge be answered once.
func (s *Service) takeChallenge(ctx context.Context, session members.Session) (c webauthn.SessionData, err error) {
	err = s.DB.QueryRow(ctx, `
		UPDATE sessions SET challenge = NULL
		FROM (SELECT challenge FROM sessions WHERE id = $1 AND challenge IS NOT NULL FOR UPDATE) old
		WHERE id = $1 RETURNING old.challenge`, session.ID).Scan(&c)
	return c, postgres.IfNone(err, refused(err))
}

func refused(cause error) error {
	return &problem.Error{Kind: problem.KindInvalid, Message: "the passkey was not accepted; try again", Cause: cause}
}

// AddPasskey takes the browser's answer to BeginPasskey. It returns recovery codes with the person's first factor.
func (s *Service) AddPasskey(
	ctx context.Context, session members.Session, origin, name string, answer []byte,
) ([]string, error) {
	h, err := s.holder(ctx, session, origin)
	challenge, challengeErr := s.takeChallenge(ctx, session)
	if err := cmp.Or(err, challengeErr); err != nil {
		return nil, err
	}
	parsed, err := protocol.ParseCredentialCreationResponseBytes(answer)
	if err != nil {
		return nil, refused(err)
	}
	credential, err := h.site.CreateCredential(h, challenge, parsed)
	if err != nil {
		return nil, refused(err)
	}
	record, _ := json.Marshal(credential) // plain data
	return s.add(ctx, session, Passkey, cmp.Or(name, "Passkey"), record, 0)
}

// ProvePasskey takes the browser's answer to BeginPasskey as the session's second factor.
func (s *Service) ProvePasskey(ctx context.Context, session members.Session, origin string, answer []byte) error {
	h, err := s.holder(ctx, session, origin)
	challenge, challengeErr := s.takeChallenge(ctx, session)
	if err := cmp.Or(err, challengeErr); err != nil {
		return err
	}
	parsed, err := protocol.ParseCredentialRequestResponseBytes(answer)
	if err != nil {
		return refused(err)
	}
	used, err := h.site.ValidateLogin(h, challenge, parsed)
	if err != nil || used.Authenticator.CloneWarning {
		return refused(err)
	}
	var id int64
	for i, credential := range h.credentials {
		if bytes.Equal(credential.ID, used.ID) {
			id = h.ids[i]
		}
	}
	record, _ := json.Marshal(used) // plain data, with the new count of uses
	if _, err := s.DB.Exec(ctx, `UPDATE factors SET secret = $2 WHERE id = $1`, id, record); err != nil {
		return err
	}
	return prove(ctx, s.DB, session, id)
}
