-- +goose Up
-- What each of the dashboard's forms was answered, so that one which is sent again is not done again.
-- Rows last for a day, so on Citus the table stays on the coordinator.
CREATE TABLE form_answers (
    digest  bytea PRIMARY KEY,
    sealed  bytea, -- null until the form is done
    sent_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX form_answers_by_age ON form_answers (sent_at);
