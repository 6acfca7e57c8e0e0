//! The API server restarts, which the other scenarios must not suffer.

use super::run::Run;
use crate::world::World;

scenarios![alone: the_api_server_restarts];

async fn the_api_server_restarts(w: &World) {
    let run = Run::new(w, 1).await;
    let mut restarts = 0;
    let mischief = async || {
        run.let_it_work(10).await;
        if run.committed() >= 2 + 3 * restarts {
            let _outage = run.api_server.lock().await;
            w.sandbox.restart_api_server().await.unwrap();
            restarts += 1;
        }
    };
    run.play(&[], mischief).await;
    assert!(restarts > 0);
}
