package drover.launcher;

import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.zip.ZipFile;

/**
 * The JDK shares one "source" between all ZipFiles on a file, and looks for it before it opens the
 * file. So a source that reads an arriving jar, filed under the placeholder's key, serves every
 * class loader, JarFile and jar: URL in this JVM.
 */
final class ZipSources {
  private static final String SOURCE = "java.util.zip.ZipFile$Source";

  /** These are never closed, so their sources stay. */
  private static final List<ZipFile> OPEN = new ArrayList<>();

  private final Field resource = Internals.field("java.util.zip.ZipFile", "res");
  private final Field source = Internals.field("java.util.zip.ZipFile$CleanableResource", "zsrc");
  private final Field file = Internals.field(SOURCE, "zfile");
  private final Map<Object, Object> sources;
  private final Constructor<?> newKey;

  @SuppressWarnings("unchecked")
  ZipSources() throws ReflectiveOperationException {
    sources = (Map<Object, Object>) Internals.field(SOURCE, "files").get(null);
    newKey = Internals.field(SOURCE, "key").getType().getDeclaredConstructors()[0];
    newKey.setAccessible(true);
  }

  void stream(Plan.Jar jar, Cache cache) throws ReflectiveOperationException {
    try {
      File data = new File(jar.cacheFolder, "data");
      ZipFile zip = new ZipFile(data);
      OPEN.add(zip);
      Object shared = source.get(resource.get(zip));
      RandomAccessFile plain = (RandomAccessFile) file.get(shared);
      file.set(shared, new ArrivingJar(data, jar, cache));
      plain.close();
      for (File name : jar.names) {
        Object key = keyOf(name, shared);
        synchronized (sources) {
          sources.put(key, shared);
        }
      }
    } catch (IOException unreadable) {
      return; // The JVM will find out for itself, from the whole jar.
    }
  }

  /** A key has the file, its attributes and, after Java 11, the encoding in one of two forms. */
  private Object keyOf(File name, Object shared) throws ReflectiveOperationException, IOException {
    BasicFileAttributes attributes = Files.readAttributes(name.toPath(), BasicFileAttributes.class);
    Class<?>[] parameters = newKey.getParameterTypes();
    if (parameters.length == 2) {
      return newKey.newInstance(name, attributes);
    }
    Object encoding = parameters[2] == Charset.class ? StandardCharsets.UTF_8
                                                     : Internals.field(SOURCE, "zc").get(shared);
    return newKey.newInstance(name, attributes, encoding);
  }
}
