package drover.maven;

import java.io.BufferedInputStream;
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.charset.StandardCharsets;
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

  /** Plugins take a dependency that is newer than the build for one that has changed. */
  private static final long FILE_TIME = 1577836800000L;

  private Endpoint() {}

  /** Leaves the whole file at {@code target}, or else nothing. */
  static void download(String path, File target) throws IOException, URISyntaxException {
    URI root = new URI(URL);
    String request = new URI(null, null, root.getPath() + "/" + path, null).toASCIIString();
    try (Socket socket = new Socket(Proxy.NO_PROXY)) {
      socket.connect(new InetSocketAddress(root.getHost(), root.getPort()));
      socket.getOutputStream().write(
          ("GET " + request + " HTTP/1.0\r\n\r\n").getBytes(StandardCharsets.US_ASCII));
      InputStream input = new BufferedInputStream(socket.getInputStream());
      if (line(input).startsWith("200", "HTTP/1.0 ".length())) {
        save(input, lengthInHeaders(input), target);
      }
    }
  }

  private static long lengthInHeaders(InputStream input) throws IOException {
    String name = "Content-Length: ";
    long length = -1;
    for (String line = line(input); !line.isEmpty(); line = line(input)) {
      if (line.startsWith(name)) {
        length = Long.parseLong(line.substring(name.length()));
      }
    }
    return length;
  }

  private static String line(InputStream input) throws IOException {
    StringBuilder line = new StringBuilder();
    for (int letter = input.read(); letter >= 0 && letter != '\n'; letter = input.read()) {
      line.append((char) letter);
    }
    return line.toString().trim();
  }

  private static void save(InputStream input, long length, File target) throws IOException {
    Files.createDirectories(target.getParentFile().toPath());
    File draft = new File(target.getPath() + "." + System.nanoTime());
    try {
      try (OutputStream output = new FileOutputStream(draft)) {
        byte[] block = new byte[65536];
        for (int count = input.read(block); count >= 0; count = input.read(block)) {
          output.write(block, 0, count);
        }
      }
      if (draft.length() == length && draft.setLastModified(FILE_TIME)) {
        Files.move(draft.toPath(), target.toPath(), StandardCopyOption.ATOMIC_MOVE);
      }
    } finally {
      draft.delete();
    }
  }
}
