//! Random bytes never pass a checksum, so this seals them into a file's headers and chunks.

#![no_main]

fn seal(file: &mut Vec<u8>, words: &[u32]) {
    let start = file.len();
    file.extend(words.iter().flat_map(|word| word.to_le_bytes()));
    file.extend(crc32fast::hash(&file[start..]).to_le_bytes());
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [threads, pacing, flags, rest @ ..] = bytes else { return };
    let [threads, pacing, flags] = [threads, pacing, flags].map(|&byte| u32::from(byte));
    let (mut file, mut rest, mut number) = (Vec::new(), rest, 0);
    seal(&mut file, &[0x544c_4389, 0x0a1a_0a0d, 1 | threads << 16, pacing | flags << 8, 0]);
    // A chunk is its kind, its thread, the lengths of its four sections, and those.
    while let Some((&[kind, thread, ref lengths @ ..], tail)) = rest.split_first_chunk::<6>() {
        let length = lengths.iter().map(|&length| usize::from(length)).sum::<usize>();
        let (sections, tail) = tail.split_at(length.min(tail.len()));
        let lengths = lengths[..3].iter().flat_map(|&length| u32::from(length).to_le_bytes());
        let payload: Vec<u8> = lengths.chain(sections.iter().copied()).collect();
        let (first, length) = (u32::from(kind) | u32::from(thread) << 16, payload.len() as u32);
        seal(&mut file, &[first, number, length, length, 0, 0, crc32fast::hash(&payload)]);
        file.extend(payload);
        (rest, number) = (tail, number + 1);
    }
    seal(&mut file, &[2, number, 0, 0, 0, 0, 0]);
    cipherline_fuzz::read(&file, Some("cipherline"));
    cipherline_fuzz::read(bytes, Some("cipherline"));
});
