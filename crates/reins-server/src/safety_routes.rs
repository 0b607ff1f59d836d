//! The routes of the guard and the sandbox.

use axum::Json;
use axum::extract::{Path, Query, State};
use reins_protocol::{
    AuditRecord, CheckCommand, CheckReport, Grant, ModeOffer, OpenedPort, Safeguards, Safety,
    SpaceId,
};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::Door;
use crate::routes::Reply;

pub fn api() -> OpenApiRouter<Door> {
    OpenApiRouter::new()
        .routes(routes!(get_safety, set_safeguards))
        .routes(routes!(check_command))
        .routes(routes!(list_grants))
        .routes(routes!(list_audit))
        .routes(routes!(list_modes))
        .routes(routes!(list_ports))
        .routes(routes!(open_port))
}

/// Get the safeguards, and what policy makes of them
#[utoipa::path(get, path = "/api/safety", responses((status = 200, body = Safety)))]
async fn get_safety(State(door): State<Door>) -> Reply<Safety> {
    Ok(Json(door.hub.safety().await?))
}

/// Replace the safeguards
#[utoipa::path(put, path = "/api/safety", responses((status = 200, body = Safety)))]
async fn set_safeguards(
    State(door): State<Door>,
    Json(safeguards): Json<Safeguards>,
) -> Reply<Safety> {
    door.hub.set_safeguards(safeguards).await?;
    get_safety(State(door)).await
}

/// Say what each mode would do with a command, without running it
#[utoipa::path(post, path = "/api/check", responses((status = 200, body = CheckReport)))]
async fn check_command(
    State(door): State<Door>,
    Json(request): Json<CheckCommand>,
) -> Reply<CheckReport> {
    Ok(Json(door.hub.check(request.command).await?))
}

/// List the live 8-hour grants
#[utoipa::path(get, path = "/api/grants", responses((status = 200, body = Vec<Grant>)))]
async fn list_grants(State(door): State<Door>) -> Reply<Vec<Grant>> {
    Ok(Json(door.hub.grants().await?))
}

#[derive(Deserialize, IntoParams)]
struct AuditPage {
    /// Only this space's.
    space: Option<String>,
    /// The id of the oldest record that the client has.
    before: Option<u64>,
}

/// Get up to 200 records of the audit log, newest first
#[utoipa::path(get, path = "/api/audit", params(AuditPage), responses((status = 200, body = Vec<AuditRecord>)))]
async fn list_audit(
    State(door): State<Door>,
    Query(page): Query<AuditPage>,
) -> Reply<Vec<AuditRecord>> {
    Ok(Json(door.hub.audit(page.space.map(SpaceId), page.before).await?))
}

/// List the modes as this space can have them
#[utoipa::path(get, path = "/api/spaces/{space}/modes", responses((status = 200, body = Vec<ModeOffer>)))]
async fn list_modes(State(door): State<Door>, Path(space): Path<String>) -> Reply<Vec<ModeOffer>> {
    Ok(Json(door.hub.modes(&SpaceId(space)).await?))
}

/// List the ports on which a space's processes listen
#[utoipa::path(get, path = "/api/spaces/{space}/ports", responses((status = 200, body = Vec<u16>)))]
async fn list_ports(State(door): State<Door>, Path(space): Path<String>) -> Reply<Vec<u16>> {
    Ok(Json(door.hub.ports(&SpaceId(space)).await?))
}

/// Get an address that leads to one of those ports
#[utoipa::path(post, path = "/api/spaces/{space}/ports/{port}", responses((status = 200, body = OpenedPort)))]
async fn open_port(
    State(door): State<Door>,
    Path((space, port)): Path<(String, u16)>,
) -> Reply<OpenedPort> {
    Ok(Json(door.hub.open_port(&SpaceId(space), port).await?))
}
