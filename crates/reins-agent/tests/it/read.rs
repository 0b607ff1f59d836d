//! `read` gives a bounded answer whatever a path holds.

use std::io::{Cursor, Write};

use image::{ImageFormat, RgbImage};
use serde_json::json;

use crate::fixture::Space;

#[tokio::test]
async fn pages_follow_on_until_the_end() {
    let space = Space::new();
    let lines: Vec<String> = (0..5000).map(|number| "é".repeat(number % 70)).collect();
    space.put("a", lines.join("\n") + "\n");
    let (mut offset, mut shown) = (Some("1".to_owned()), Vec::new());
    while let Some(start) = offset.take() {
        for line in space.ok("read", json!({"path": "a", "offset": start})).await.lines() {
            match line.split_once('\t') {
                Some((number, text)) => shown.push((number.parse().unwrap(), text.to_owned())),
                None => offset = line.trim_end_matches(']').rsplit(' ').next().map(Into::into),
            }
        }
    }
    assert_eq!(shown, (1..).zip(lines).collect::<Vec<(u32, _)>>());
    space.refused("read", json!({"path": "a", "offset": 5001}), "has 5000 lines").await;
}

#[tokio::test]
async fn text_reads_the_same_however_it_was_saved() {
    let space = Space::new();
    let utf16 = |order: fn(u16) -> [u8; 2]| {
        "\u{feff}café €\r\nb".encode_utf16().flat_map(order).collect::<Vec<u8>>()
    };
    for bytes in [
        "café €\nb\n".into(),
        "\u{feff}café €\r\nb\r\n".into(),
        "café €\rb\r".into(),
        b"caf\xe9 \x80\r\nb".to_vec(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ] {
        space.put("a", &bytes);
        assert_eq!(space.read("a").await, "1\tcafé €\n2\tb\n", "{bytes:?}");
    }
}

#[tokio::test]
async fn a_huge_log_is_read_only_as_far_as_needed() {
    let space = Space::new();
    let mut log = std::fs::File::create(space.root.join("log")).unwrap();
    log.write_all("entrée\n".repeat(20_000).as_bytes()).unwrap();
    log.set_len(200 << 30).unwrap();
    let page = space.ok("read", json!({"path": "log", "offset": 19_999, "limit": 1})).await;
    assert_eq!(page, "19999\tentrée\n[There is more. To go on, read with offset 20000]");
    let endless_line = space.ok("read", json!({"path": "log", "offset": 20_001})).await;
    assert!(endless_line.contains("line cut") && endless_line.chars().count() < 2200);
}

#[tokio::test]
async fn odd_files_get_a_short_answer() {
    let space = Space::new();
    space.put("bundle.js", "f();".repeat(500_000) + "\nend");
    let bundle = space.read("bundle.js").await;
    assert!(bundle.len() < 2200 && bundle.contains("line cut") && bundle.ends_with("2\tend\n"));
    space.put("sub/program", b"\x7fELF\0\0\0");
    assert!(space.read("sub/program").await.contains("binary file of 7 bytes"));
    space.put("empty", "");
    assert_eq!(space.read("empty").await, "[The file is empty]");
    space.fifo("pipe");
    for path in ["pipe", "/dev/zero"] {
        space.refused("read", json!({"path": path}), "not a regular file").await;
    }
    space.refused("read", json!({"path": "absent"}), "does not exist").await;
    assert_eq!(space.read(".").await, "bundle.js\nempty\npipe\nsub/\n");
}

fn picture(width: u32, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    let pixel = |x: u32, y: u32| image::Rgb([(x * x) as u8, (y * 31) as u8, (x * y) as u8]);
    RgbImage::from_fn(width, 8, pixel).write_to(&mut bytes, format).expect("an image");
    bytes.into_inner()
}

#[tokio::test]
async fn an_image_is_known_by_its_content_and_kept() {
    let space = Space::new();
    for (format, media_type) in [
        (ImageFormat::Png, "image/png"),
        (ImageFormat::Jpeg, "image/jpeg"),
        (ImageFormat::Gif, "image/gif"),
        (ImageFormat::WebP, "image/webp"),
    ] {
        space.put("shot.txt", picture(20, format));
        let result = space.run("read", json!({"path": "shot.txt"})).await;
        assert!(result.text.contains("20 by 8"), "{}", result.text);
        let image = result.image.unwrap();
        assert_eq!(image.media_type, media_type);
        assert_eq!(space.get(&format!("../data/blobs/{}", image.blob)), picture(20, format));
    }
    space.put("fake.png", "not found");
    assert_eq!(space.read("fake.png").await, "1\tnot found\n");
}

#[tokio::test]
async fn an_image_that_a_provider_would_reject_is_refused() {
    let space = Space::new();
    let sound = picture(200, ImageFormat::Png);
    for (bytes, words) in [
        (picture(8001, ImageFormat::Png), "smaller copy"),
        ([sound.clone(), vec![0; 4_000_000]].concat(), "smaller copy"),
        (sound[..20].to_vec(), "damaged"),
        (sound[..sound.len() / 2].to_vec(), "damaged"),
    ] {
        space.put("a.png", bytes);
        space.refused("read", json!({"path": "a.png"}), words).await;
    }
    assert!(!space.base.join("data/blobs").exists());
}
