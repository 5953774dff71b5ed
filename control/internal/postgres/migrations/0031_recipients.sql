-- +goose Up
-- A link can be deleted or passed on, so a conversion keeps its recipient's external ID until an erasure clears it.
ALTER TABLE conversions
    ADD recipient          text COLLATE "C",
    ADD recipient_reported boolean NOT NULL DEFAULT false; -- by the shop, and not taken from the link
CREATE INDEX conversions_by_recipient ON conversions (recipient, workspace_id) WHERE recipient IS NOT NULL;

-- When the link was deleted with this ID. NULL if it was passed on before that.
ALTER TABLE former_ids ADD deleted_at timestamptz DEFAULT now();
ALTER TABLE former_ids ALTER deleted_at DROP DEFAULT;
