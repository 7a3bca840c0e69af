//! Serves an example's invented site on loopback, so that it runs without a network.

/// Gives the site's origin. It is served until the program ends.
pub async fn serve(site: axum::Router) -> String {
    let listener =
        tokio::net::TcpListener::bind("127.0.0.1:0").await.expect("loopback has a free port");
    let origin =
        format!("http://{}", listener.local_addr().expect("a bound socket has an address"));
    tokio::spawn(axum::serve(listener, site).into_future());
    origin
}
