package drover.maven;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.StandardCopyOption;

/**
 * The repository that the build's keeper serves on loopback. It is asked with a bare socket, since
 * to load any HTTP client takes longer than all the downloads of a small build.
 */
final class Endpoint {
  static final String ID = "drover";
  /** Null in a JVM that doesn't belong to a build with mirrors. */
  static final String URL = System.getenv("MAVEN_MIRROR_URL");

  private static final String FILE_HEADER = "Drover-File: ";
  private static final KnownFiles KNOWN = new KnownFiles();

  private Endpoint() {}

  /** Leaves the whole file at {@code target}, or else nothing. */
  static void download(String path, File target) throws IOException, URISyntaxException {
    File known = KNOWN.find(path);
    File cached = known == null ? locate(path) : known;
    if (cached == null || !cached.exists()) { // A sandbox hides the cache.
      return;
    }
    // A link would let the build write to the cache's own file.
    Files.createDirectories(target.getParentFile().toPath());
    File draft = new File(target.getPath() + "." + System.nanoTime());
    try {
      Files.copy(cached.toPath(), draft.toPath());
      // Plugins take a dependency that is newer than the build for one that has changed.
      if (draft.setWritable(true) && draft.setLastModified(KnownFiles.FILE_TIME)) {
        Files.move(draft.toPath(), target.toPath(), StandardCopyOption.ATOMIC_MOVE);
      }
    } finally {
      draft.delete();
    }
  }

  /** Waits until the agent's cache has the file, and says where. Null if it won't have it. */
  private static File locate(String path) throws IOException, URISyntaxException {
    URI root = new URI(URL);
    String target = new URI(null, null, root.getPath() + "/" + path, null).toASCIIString();
    try (Socket socket = new Socket(Proxy.NO_PROXY)) {
      socket.connect(new InetSocketAddress(root.getHost(), root.getPort()));
      socket.getOutputStream().write(("HEAD " + target + " HTTP/1.0\r\n\r\n").getBytes(UTF_8));
      BufferedReader lines =
          new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8));
      for (String line = lines.readLine(); line != null; line = lines.readLine()) {
        if (line.startsWith(FILE_HEADER)) {
          return new File(line.substring(FILE_HEADER.length()));
        }
      }
    }
    return null;
  }
}
